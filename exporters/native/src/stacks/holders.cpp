#include "stacks/holders.hpp"

#include <algorithm>
#include <cstdint>
#include <set>
#include <tuple>

#include "stacks/resources.hpp"

namespace poolwatch::native {
namespace {

using Claim = detail::ResourceState::Claim;
using Chain = std::vector<std::shared_ptr<const ThreadSample>>;

/// By glibc's record, now; 0 for none.
pid_t owner_of_lock(const ThreadSample& waiter) {
  return waiter.wait.holder_field == 0 ? 0 : read_value<pid_t>(waiter.wait.holder_field).value_or(0);
}

bool waits_for_a_unit(const ThreadSample& waiter) {
  return waiter.resource && waiter.resource->options.kind != ResourceKind::service;
}

std::optional<Claim> main_claim(const ThreadSample& waiter) {
  if (!waits_for_a_unit(waiter)) return std::nullopt;
  const std::vector<HolderGroup> groups = group_holders(waiter.resource->read().holders);
  return groups.empty() ? std::nullopt : std::optional(groups.front().oldest);
}

/// The thread that holds the unit, if it is asleep in the very item that took it.
std::shared_ptr<const ThreadSample> sleeper_with(const Claim& claim, ThreadSampler& sampler) {
  const auto seen = sampler.sample_of(claim.thread);
  return seen && seen->item == claim.item ? seen : nullptr;
}

/// The sleeping thread that holds the lock for which the waiter waits with no timeout; null if there is none.
std::shared_ptr<const ThreadSample> next_in_chain(const ThreadSample& waiter, ThreadSampler& sampler) {
  if (waiter.wait.has_timeout || waiter.wait.target.kind == WaitKind::sleep) return nullptr;
  if (const pid_t owner = owner_of_lock(waiter); owner > 0) return sampler.sample_of(owner);
  if (!waiter.resource || waiter.resource->options.kind != ResourceKind::lock) return nullptr;
  const auto claim = main_claim(waiter);
  return claim ? sleeper_with(*claim, sampler) : nullptr;
}

/// The links were read one after another. They were all true at once if a second reading gives the same, and
/// no thread has run.
bool is_deadlock(const Chain& cycle, ThreadSampler& sampler) {
  for (std::size_t index = 0; index < cycle.size(); ++index) {
    if (next_in_chain(*cycle[index], sampler) != cycle[(index + 1) % cycle.size()]) return false;
  }
  return std::ranges::all_of(cycle, &ThreadSample::is_current);
}

/// A cycle is listed from the same first member, whichever thread it was found from.
std::vector<Place> places_in(const Chain& cycle) {
  std::vector<Place> places(cycle.size());
  std::ranges::transform(cycle, places.begin(), &ThreadSample::place);
  const auto order = [](const Place& place) { return std::tie(place.lane, place.site); };
  std::ranges::rotate(places, std::ranges::min_element(places, {}, order));
  return places;
}

}  // namespace

MemoryAddress queue_of(const ThreadSample& waiter) {
  if (waits_for_a_unit(waiter)) return reinterpret_cast<std::uintptr_t>(waiter.resource.get());
  return waiter.resource ? 0 : waiter.wait.queue;
}

std::optional<Holder> holder_for(const ThreadSample& waiter, ThreadSampler& sampler,
                                 const detail::Workers& workers) {
  if (const auto claim = main_claim(waiter)) {
    const auto sleeper = sleeper_with(*claim, sampler);
    if (!sleeper) return Holder{place_of(*claim)};
    // With no debug information, the line that took the unit says more than the stack.
    const Place now = sleeper->place();
    return Holder{now.site && now.site->line > 0 ? now : place_of(*claim), sleeper->wait.target.peer};
  }

  const pid_t owner = owner_of_lock(waiter);
  if (owner <= 0) return std::nullopt;
  std::optional<Holder> holder;
  if (const auto sleeper = sampler.sample_of(owner)) {
    holder = Holder{sleeper->place(), sleeper->wait.target.peer};
  } else if (const auto item = workers.item_of(owner)) {
    holder = Holder{{.lane = item->lane}};
  }
  const bool says_something = holder && holder->place != Place();
  return says_something && owner_of_lock(waiter) == owner ? holder : std::nullopt;
}

std::vector<std::vector<Place>> deadlocks_among(const Chain& blocked, ThreadSampler& sampler) {
  std::vector<std::vector<Place>> deadlocks;
  std::set<MemoryAddress> followed;
  for (std::shared_ptr<const ThreadSample> next : blocked) {
    Chain chain;
    while (next && queue_of(*next) != 0 && followed.insert(queue_of(*next)).second) {
      chain.push_back(next);
      next = next_in_chain(*next, sampler);
    }
    if (!next) continue;
    // The chain may have begun with a bystander that waits for the same lock as a member.
    const auto first =
        std::ranges::find(chain, queue_of(*next), [](const auto& link) { return queue_of(*link); });
    if (first == chain.end()) continue;
    *first = next;
    const Chain cycle(first, chain.end());
    if (is_deadlock(cycle, sampler)) deadlocks.push_back(places_in(cycle));
  }
  return deadlocks;
}

}  // namespace poolwatch::native
