#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

namespace poolwatch::os {

struct ProcessorCount {
  int count = 1;
  std::string source{};    ///< "affinity", "cgroup v1 quota" or "cgroup v2 quota".
  bool is_certain = true;  ///< False if a quota may have been missed, because its file could not be opened.
};

/// The CPUs that a thread (0: the caller) may run on, or the tightest CPU quota of its cgroup and that
/// cgroup's parents, rounded up, if that is less.
ProcessorCount processor_count(pid_t thread = 0);

/// The same for a given affinity, reading `proc/` and the cgroup mounts under `root`.
ProcessorCount processor_count(int allowed_cpus, const std::filesystem::path& root);

}  // namespace poolwatch::os
