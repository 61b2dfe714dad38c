#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Reads the names that Kubernetes gives to cgroups, mounts, folders and pods. Nothing here opens a file.
namespace poolwatch::dotnet::live {

/// The UID of the pod in a /proc/PID/cgroup, or nothing. The kubelet names a pod's cgroup `podUID` with the
/// cgroupfs driver, and `kubepods-QOS-podUID.slice` with systemd's. Each runtime makes its own below that.
std::string pod_uid_in_cgroups(std::string_view cgroups);

struct ContainerMount {
  std::string pod_uid{};
  std::string container{};
};
/// By a /proc/PID/mountinfo. The kubelet mounts `pods/UID/containers/NAME/ID` in each container, as its
/// termination log.
std::optional<ContainerMount> container_in_mounts(std::string_view mounts);

struct PodName {
  std::string pod_namespace{};
  std::string pod{};
};
/// Nothing unless the folder's name is `NAMESPACE_POD_UID`, with that UID.
std::optional<PodName> pod_of_log_folder(std::string_view folder, std::string_view uid);

/// Whether Kubernetes allows it as the name of a namespace, a pod or a container.
bool is_object_name(std::string_view name);

/// The pod's name without what a Deployment, StatefulSet, DaemonSet, Job or CronJob adds to its own.
std::string workload_of(std::string_view pod);

}  // namespace poolwatch::dotnet::live
