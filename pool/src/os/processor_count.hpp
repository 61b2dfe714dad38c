#pragma once

#include <filesystem>
#include <string>

namespace poolwatch::os {

struct ProcessorCount {
  int count = 1;
  std::string source{};  ///< "affinity", "cgroup v1 quota" or "cgroup v2 quota".
};

/// The CPUs that the calling thread may run on, or the tightest CPU quota of its cgroup and that cgroup's
/// parents, rounded up, if that is less.
ProcessorCount processor_count();

/// The same for a given affinity, reading `proc/` and the cgroup mounts under `root`.
ProcessorCount processor_count(int allowed_cpus, const std::filesystem::path& root);

}  // namespace poolwatch::os
