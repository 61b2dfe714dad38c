#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "os/cgroups.hpp"

namespace poolwatch::os {

struct ProcessorCount {
  int count = 1;
  std::string source{};    ///< "affinity", "cgroup v1 quota" or "cgroup v2 quota".
  bool is_certain = true;  ///< False if a quota may have been missed, because its file could not be opened.
};

/// The CPUs that a thread of this process (0: the caller) may run on, or its CPU quota if that is less.
ProcessorCount processor_count(pid_t thread = 0);

/// The same for another process. Nothing if it has ended.
std::optional<ProcessorCount> processor_count_of_process(pid_t pid);

/// The same for a given affinity and cgroups.
ProcessorCount processor_count(int allowed_cpus, const Cgroups& cgroups);

}  // namespace poolwatch::os
