#include "stacks/holders.hpp"

#include <algorithm>
#include <cstdint>
#include <set>
#include <tuple>

#include "stacks/resources.hpp"

namespace poolwatch::native {
namespace {

using Claim = detail::ResourceState::Claim;
using Chain = std::vector<std::shared_ptr<const Sighting>>;

/// By glibc's record, now; 0 for none.
pid_t owner_of_lock(const Sighting& waiter) {
  return waiter.wait.holder_field == 0 ? 0 : read_value<pid_t>(waiter.wait.holder_field).value_or(0);
}

bool waits_for_a_unit(const Sighting& waiter) {
  return waiter.resource && waiter.resource->options.kind != ResourceKind::service;
}

std::optional<Claim> main_claim(const Sighting& waiter) {
  if (!waits_for_a_unit(waiter)) return std::nullopt;
  const std::vector<Share> shares = shares_of(waiter.resource->read().holders);
  return shares.empty() ? std::nullopt : std::optional(shares.front().oldest);
}

/// The thread that holds the unit, if it is asleep in the very item that took it.
std::shared_ptr<const Sighting> sleeper_with(const Claim& claim, Sightings& sightings) {
  const auto seen = sightings.look_at(claim.thread);
  return seen && seen->item == claim.item ? seen : nullptr;
}

/// The sleeping thread without which the waiter can never go on.
std::shared_ptr<const Sighting> next_in_chain(const Sighting& waiter, Sightings& sightings) {
  if (waiter.wait.has_timeout || waiter.wait.channel.kind == WaitKind::sleep) return nullptr;
  if (const pid_t owner = owner_of_lock(waiter); owner > 0) return sightings.look_at(owner);
  if (!waiter.resource || waiter.resource->options.kind != ResourceKind::lock) return nullptr;
  const auto claim = main_claim(waiter);
  return claim ? sleeper_with(*claim, sightings) : nullptr;
}

/// The links were read one after another. They hold together if they are the same again, and nobody has run.
bool is_deadlock(const Chain& cycle, Sightings& sightings) {
  for (std::size_t index = 0; index < cycle.size(); ++index) {
    if (next_in_chain(*cycle[index], sightings) != cycle[(index + 1) % cycle.size()]) return false;
  }
  return std::ranges::all_of(cycle, &Sighting::is_still_true);
}

/// It begins with the same member, whichever thread led to it.
std::vector<Place> places_in(const Chain& cycle) {
  std::vector<Place> places(cycle.size());
  std::ranges::transform(cycle, places.begin(), &Sighting::place);
  const auto order = [](const Place& place) { return std::tie(place.lane, place.site); };
  std::ranges::rotate(places, std::ranges::min_element(places, {}, order));
  return places;
}

}  // namespace

MemoryAddress queue_of(const Sighting& waiter) {
  if (waits_for_a_unit(waiter)) return reinterpret_cast<std::uintptr_t>(waiter.resource.get());
  return waiter.resource ? 0 : waiter.wait.queue;
}

std::optional<Holder> holder_for(const Sighting& waiter, Sightings& sightings,
                                 const detail::Workers& workers) {
  if (const auto claim = main_claim(waiter)) {
    const auto sleeper = sleeper_with(*claim, sightings);
    if (!sleeper) return Holder{place_of(*claim)};
    // With no debug information, the line that took the unit says more than the stack.
    const Place now = sleeper->place();
    return Holder{now.site && now.site->line > 0 ? now : place_of(*claim), sleeper->wait.channel.peer};
  }

  const pid_t owner = owner_of_lock(waiter);
  if (owner <= 0) return std::nullopt;
  std::optional<Holder> holder;
  if (const auto sleeper = sightings.look_at(owner)) {
    holder = Holder{sleeper->place(), sleeper->wait.channel.peer};
  } else if (const auto item = workers.item_of(owner)) {
    holder = Holder{{.lane = item->lane}};
  }
  const bool says_something = holder && holder->place != Place();
  return says_something && owner_of_lock(waiter) == owner ? holder : std::nullopt;
}

std::vector<std::vector<Place>> deadlocks_among(const Chain& blocked, Sightings& sightings) {
  std::vector<std::vector<Place>> deadlocks;
  std::set<MemoryAddress> followed;
  for (std::shared_ptr<const Sighting> next : blocked) {
    Chain chain;
    while (next && queue_of(*next) != 0 && followed.insert(queue_of(*next)).second) {
      chain.push_back(next);
      next = next_in_chain(*next, sightings);
    }
    if (!next) continue;
    // The chain may have begun with a bystander that waits for the same lock as a member.
    const auto first =
        std::ranges::find(chain, queue_of(*next), [](const auto& link) { return queue_of(*link); });
    if (first == chain.end()) continue;
    *first = next;
    const Chain cycle(first, chain.end());
    if (is_deadlock(cycle, sightings)) deadlocks.push_back(places_in(cycle));
  }
  return deadlocks;
}

}  // namespace poolwatch::native
