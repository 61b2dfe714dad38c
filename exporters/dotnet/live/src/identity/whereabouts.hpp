#pragma once

#include <string>

#include "live/process.hpp"
#include "model/identity.hpp"

namespace poolwatch::dotnet::live {

/// Where a process runs. It may be less trusted than we are, so its pod comes from its cgroup and from the
/// kubelet's folders, neither of which it can change. Its mounts only choose among that pod's containers.
struct Whereabouts {
  Identity identity{};    ///< Without the version.
  std::string pod_uid{};  ///< Empty on a host, and in our own pod.

  /// It is in another pod than ours, whose name is known.
  bool is_named_pod() const { return !pod_uid.empty() && !identity.pod.empty(); }

  static Whereabouts of(const Process& process);
};

inline constexpr const char* pod_logs_folder = "/var/log/pods";

/// As "shop.service". Empty if it is in none.
std::string systemd_service_of(int pid);

}  // namespace poolwatch::dotnet::live
