#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "poolwatch/detail/resource_state.hpp"
#include "poolwatch/detail/workers.hpp"
#include "stacks/stack_reader.hpp"
#include "stacks/waits.hpp"

namespace poolwatch::native {

/// One thread asleep. All of it was true at one moment.
struct ThreadSample {
  pid_t thread = 0;
  Duration cpu_time{};
  std::optional<detail::CurrentItem> item{};  ///< Absent for a thread that is idle or not the pool's.
  std::shared_ptr<const CallStack> stack{};
  NativeWait wait{};
  std::shared_ptr<const detail::ResourceState> resource{};  ///< The named one that it waits for.
  std::chrono::steady_clock::time_point since{};            ///< When it was first seen in this wait.

  bool is_current() const { return cpu_time_of(thread) == cpu_time; }
  Place place() const { return {.lane = item ? item->lane : "", .site = stack->site()}; }
};

/// Looks at threads, and remembers them from one capture to the next. A second look at a thread that has not
/// run since costs one reading of its CPU clock.
class ThreadSampler {
 public:
  ThreadSampler(const detail::Workers& workers, StackReader& reader, LibraryCode library_code)
      : workers_(workers), reader_(reader), library_code_(std::move(library_code)) {}

  /// Forgets the threads that the last capture did not look at.
  void begin_capture();

  /// Any thread of the process. Null if it runs or has ended. Throws std::runtime_error.
  std::shared_ptr<const ThreadSample> sample_of(pid_t thread);

 private:
  std::optional<ThreadSample> take_sample(pid_t thread) const;
  std::shared_ptr<const detail::ResourceState> resource_awaited_in(const ThreadSample& seen) const;

  const detail::Workers& workers_;
  StackReader& reader_;
  const LibraryCode library_code_;
  std::vector<std::shared_ptr<const detail::ResourceState>> resources_;
  std::unordered_map<pid_t, std::shared_ptr<const ThreadSample>> latest_;
  std::unordered_map<pid_t, std::shared_ptr<const ThreadSample>> of_last_capture_;
};

}  // namespace poolwatch::native
