#pragma once

// Vocabulary. A *sample* is one thread seen asleep: its item, its stack and its wait. A *capture* is a sample
// of every busy worker, grouped, with the holders of what they wait for. docs/watching.md has the method.
//
// Turned down: a signal to each worker (it cuts short the very calls that we want to see); ptrace (it stops
// the thread, and containers forbid it); looking at some of the workers (counts would be guesses).

#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "model/stacks.hpp"
#include "poolwatch/detail/workers.hpp"
#include "stacks/stack_reader.hpp"
#include "stacks/thread_sampler.hpp"

namespace poolwatch::native {

/// Captures the stacks of a pool in this process, within a budget of CPU time. For one thread at a time.
class StackSampler {
 public:
  StackSampler(std::unique_ptr<detail::Workers> workers, LibraryCode library_code)
      : workers_(std::move(workers)), sampler_(*workers_, *reader_, std::move(library_code)) {}

  /// For any thread.
  detail::PoolId pool() const { return workers_->pool(); }

  /// The last capture again, if another would cost too much. Throws std::runtime_error.
  Stacks capture();

 private:
  Stacks capture_now(const std::vector<pid_t>& busy);

  const std::unique_ptr<detail::Workers> workers_;
  const std::shared_ptr<StackReader> reader_ = StackReader::shared();
  ThreadSampler sampler_;
  Stacks last_;
  std::chrono::steady_clock::time_point next_capture_{};
};

}  // namespace poolwatch::native
