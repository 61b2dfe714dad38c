#include "stacks/thread_sampler.hpp"

#include <utility>

namespace poolwatch::native {
namespace {

/// Whether a thread that has run between two samples is still in the same wait. libcurl, for one, wakes every
/// second of a transfer. Only a silent socket proves it: a loop around any other wait may be making progress.
bool is_same_wait(const ThreadSample& before, const ThreadSample& now) {
  constexpr std::chrono::milliseconds longest_timer_tick{10};
  const WaitTarget& target = now.wait.target;
  return before.item == now.item && before.stack->site() == now.stack->site() &&
         before.wait.target.peer == target.peer && target.silent_for &&
         *target.silent_for + longest_timer_tick >= now.since - before.since;
}

}  // namespace

void ThreadSampler::begin_capture() {
  of_last_capture_ = std::exchange(latest_, {});
  latest_.reserve(of_last_capture_.size());
  resources_ = detail::ResourceState::shown_with(workers_.pool());
}

std::shared_ptr<const ThreadSample> ThreadSampler::sample_of(pid_t thread) {
  latest_.insert(of_last_capture_.extract(thread));
  std::shared_ptr<const ThreadSample>& last = latest_[thread];
  if (last && last->is_current()) return last;

  std::optional<ThreadSample> seen = take_sample(thread);
  // Once more, since the first look at a new place is slow and the thread may have moved on.
  if (seen && !seen->is_current()) seen = take_sample(thread);
  if (!seen || !seen->is_current()) return nullptr;
  if (last && is_same_wait(*last, *seen)) seen->since = last->since;
  last = std::make_shared<const ThreadSample>(std::move(*seen));
  return last;
}

std::optional<ThreadSample> ThreadSampler::take_sample(pid_t thread) const {
  const auto cpu_time = cpu_time_of(thread);
  const auto call = cpu_time ? system_call_of(thread) : std::nullopt;
  if (!call) return std::nullopt;
  ThreadSample seen{.thread = thread,
                    .cpu_time = *cpu_time,
                    .item = workers_.item_of(thread),
                    .stack = reader_.read(*call, library_code_),
                    .since = std::chrono::steady_clock::now()};
  seen.wait = wait_of(*call, *seen.stack);
  seen.resource = resource_awaited_in(seen);
  return seen;
}

std::shared_ptr<const detail::ResourceState> ThreadSampler::resource_awaited_in(
    const ThreadSample& seen) const {
  const detail::CurrentItem item = seen.item.value_or(detail::CurrentItem());
  const WaitKind kind = seen.wait.target.kind;
  const bool may_be_calling = kind == WaitKind::socket || kind == WaitKind::task || kind == WaitKind::other;
  std::shared_ptr<const detail::ResourceState> called;
  for (const auto& resource : resources_) {
    if (resource->is_awaited_by(seen.thread, item)) return resource;
    if (may_be_calling && resource->options.kind == ResourceKind::service &&
        resource->is_held_by(seen.thread, item)) {
      called = resource;
    }
  }
  return called;
}

}  // namespace poolwatch::native
