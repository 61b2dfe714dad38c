#include "identity/whereabouts.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <optional>
#include <vector>

#include "identity/pod_paths.hpp"
#include "proc/proc.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::live {
namespace {

namespace fs = std::filesystem;

std::string read_proc(int pid, const char* file) {
  return proc::read_file(proc::proc_folder(pid) / file).value_or("");
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error))
    names.push_back(entry->path().filename());
  return names;
}

Identity identity_in(const PodName& name, const std::string& container) {
  return {name.pod_namespace, name.pod, container, workload_of(name.pod)};
}

/// The kubelet makes the folder of a container's logs before the container starts.
std::optional<Identity> find_in_logs(const fs::path& logs, const std::string& uid,
                                     const std::string& mounted) {
  for (const std::string& folder : names_in(logs)) {
    const auto name = pod_of_log_folder(folder, uid);
    if (!name) continue;
    const std::vector<std::string> containers = names_in(logs / folder);
    if (std::ranges::count(containers, mounted) > 0) return identity_in(*name, mounted);
    const bool has_only_one = containers.size() == 1 && is_object_name(containers.front());
    return identity_in(*name, has_only_one ? containers.front() : "");
  }
  return std::nullopt;
}

std::string name_in_variable(const char* variable, const std::string& otherwise) {
  const char* value = std::getenv(variable);
  const std::string name = text::trimmed(value != nullptr ? value : otherwise);
  return is_object_name(name) ? name : "";
}

PodName own_pod() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  const auto of_account = proc::read_file("/var/run/secrets/kubernetes.io/serviceaccount/namespace");
  return {name_in_variable("POD_NAMESPACE", of_account.value_or("")),
          name_in_variable("POD_NAME", host.data())};
}

std::string path_of_program(const Process& process) {
  const fs::path assembly = process.entry_assembly();
  if (assembly.empty() || assembly.is_absolute()) return assembly.lexically_normal();
  std::error_code hidden;
  const fs::path folder = read_symlink(proc::proc_folder(process.pid) / "cwd", hidden);
  return hidden ? "" : (folder / assembly).lexically_normal();
}

}  // namespace

Whereabouts Whereabouts::of(const Process& process) {
  const std::string uid = pod_uid_in_cgroups(read_proc(process.pid, "cgroup"));
  const auto mount = container_in_mounts(read_proc(process.pid, "mountinfo"));
  const std::string container = mount ? mount->container : "";

  // From a private cgroup namespace, the cgroups of our own pod's containers do not show the pod.
  const auto own_mount = container_in_mounts(proc::read_file("/proc/self/mountinfo").value_or(""));
  if (own_mount && own_mount->pod_uid == (uid.empty() && mount ? mount->pod_uid : uid))
    return {identity_in(own_pod(), container)};

  if (uid.empty()) {
    const std::string service = systemd_service_of(process.pid);
    return {{.workload = text::printable(service.empty() ? path_of_program(process) : service)}};
  }
  for (const char* root : {"", "/proc/1/root"}) {
    if (const auto identity = find_in_logs(std::string(root) + pod_logs_folder, uid, container))
      return {*identity, uid};
  }
  return {.pod_uid = uid};
}

std::string systemd_service_of(int pid) {
  const std::string groups = read_proc(pid, "cgroup");
  for (const std::string_view line : text::split(groups, '\n')) {
    if (line.ends_with(".service")) return std::string(line.substr(line.rfind('/') + 1));
  }
  return "";
}

}  // namespace poolwatch::dotnet::live
