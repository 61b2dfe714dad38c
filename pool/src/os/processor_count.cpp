#include "os/processor_count.hpp"

#include <sched.h>

#include <algorithm>

#include "os/inherited_thread_state.hpp"

namespace poolwatch::os {
namespace {

std::optional<int> affinity_count(pid_t thread) {
  Affinity mask{};
  if (sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return std::nullopt;
  return std::max(1, CPU_COUNT_S(sizeof mask, mask.data()));
}

}  // namespace

ProcessorCount processor_count(pid_t thread) {
  auto allowed_cpus = affinity_count(thread);
  if (!allowed_cpus) allowed_cpus = affinity_count(0);  // The thread has ended.
  return processor_count(allowed_cpus.value_or(1), Cgroups());
}

std::optional<ProcessorCount> processor_count_of_process(pid_t pid) {
  const auto allowed_cpus = affinity_count(pid);
  if (!allowed_cpus) return std::nullopt;
  return processor_count(*allowed_cpus, Cgroups(pid));
}

ProcessorCount processor_count(int allowed_cpus, const Cgroups& cgroups) {
  const CgroupLimit quota = cgroups.cpu_quota();
  if (!quota.amount || *quota.amount >= allowed_cpus) return {allowed_cpus, "affinity", !quota.has_failed};
  return {static_cast<int>(*quota.amount), quota.version == 2 ? "cgroup v2 quota" : "cgroup v1 quota",
          !quota.has_failed};
}

}  // namespace poolwatch::os
