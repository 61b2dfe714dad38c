#include "monitor/processors.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::detail {

Processors::Processors(const Options& options, os::Platform& platform)
    : platform_(platform),
      is_set_(options.processor_count > 0),
      has_default_minimum_(options.min_threads == 0),
      last_(is_set_ ? os::ProcessorCount{options.processor_count, "setting"} : platform.processor_count()) {}

os::ProcessorCount Processors::read() const {
  const std::lock_guard lock(mutex_);
  return last_;
}

bool Processors::refresh(Crew& crew) {
  if (is_set_) return false;
  const std::lock_guard lock(mutex_);
  os::ProcessorCount now = platform_.processor_count();
  // With no descriptor to spare, the quota would seem to have been lifted.
  if (!now.is_certain) return false;
  const int before = std::exchange(last_, std::move(now)).count;
  if (last_.count == before) return false;
  count_.store(last_.count);
  if (has_default_minimum_ && crew.min_threads() == std::min(before, crew.max_threads())) {
    crew.set_limits(std::min(last_.count, crew.max_threads()), std::nullopt);
  }
  return true;
}

}  // namespace poolwatch::detail
