#include "stacks/sightings.hpp"

#include <utility>

namespace poolwatch::native {
namespace {

/// Whether a thread that has run between two sightings has got nowhere. libcurl, for one, wakes every second
/// of a transfer. Only a silent socket proves it: a loop around any other wait may be making progress.
bool is_same_wait(const Sighting& before, const Sighting& now) {
  constexpr std::chrono::milliseconds longest_timer_tick{10};
  const Channel& channel = now.wait.channel;
  return before.item == now.item && before.stack->site() == now.stack->site() &&
         before.wait.channel.peer == channel.peer && channel.silent_for &&
         *channel.silent_for + longest_timer_tick >= now.since - before.since;
}

}  // namespace

void Sightings::begin_capture() {
  of_last_capture_ = std::exchange(latest_, {});
  latest_.reserve(of_last_capture_.size());
  resources_ = detail::ResourceState::shown_with(workers_.pool());
}

std::shared_ptr<const Sighting> Sightings::look_at(pid_t thread) {
  latest_.insert(of_last_capture_.extract(thread));
  std::shared_ptr<const Sighting>& last = latest_[thread];
  if (last && last->is_still_true()) return last;

  std::optional<Sighting> seen = look_afresh(thread);
  // Once more, since the first look at a new place is slow and the thread may have moved on.
  if (seen && !seen->is_still_true()) seen = look_afresh(thread);
  if (!seen || !seen->is_still_true()) return nullptr;
  if (last && is_same_wait(*last, *seen)) seen->since = last->since;
  last = std::make_shared<const Sighting>(std::move(*seen));
  return last;
}

std::optional<Sighting> Sightings::look_afresh(pid_t thread) const {
  const auto cpu_time = cpu_time_of(thread);
  const auto call = cpu_time ? system_call_of(thread) : std::nullopt;
  if (!call) return std::nullopt;
  Sighting seen{.thread = thread,
                .cpu_time = *cpu_time,
                .item = workers_.item_of(thread),
                .stack = reader_.read(*call),
                .since = std::chrono::steady_clock::now()};
  seen.wait = wait_of(*call, *seen.stack);
  seen.resource = resource_awaited_in(seen);
  return seen;
}

std::shared_ptr<const detail::ResourceState> Sightings::resource_awaited_in(const Sighting& seen) const {
  const detail::ItemInHand item = seen.item.value_or(detail::ItemInHand());
  const WaitKind kind = seen.wait.channel.kind;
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
