#include "stacks/resources.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "stacks/function_names.hpp"

namespace poolwatch::native {
namespace {

using detail::ResourceState;

ResourceObservation observe_as_one(const std::vector<const ResourceState*>& same_name) {
  const ResourceOptions& first = same_name.front()->options;
  ResourceObservation seen{.name = first.name, .kind = wait_kind_of(first.kind), .capacity = 0};
  std::vector<ResourceState::Claim> holders;
  ResourceState::Clock::time_point last_change{};
  for (const ResourceState* resource : same_name) {
    const ResourceState::Reading reading = resource->read();
    const int capacity = resource->options.capacity;
    seen.capacity = seen.capacity && capacity > 0 ? std::optional(*seen.capacity + capacity) : std::nullopt;
    seen.waiters += reading.waiters;
    seen.acquired += reading.acquired;
    seen.wait_time += reading.wait_time;
    holders.insert(holders.end(), reading.holders.begin(), reading.holders.end());
    last_change = std::max(last_change, reading.last_change);
  }

  const auto now = ResourceState::Clock::now();
  seen.in_use = static_cast<int>(holders.size());
  if (seen.capacity && seen.in_use >= *seen.capacity) seen.full_for = now - last_change;
  for (const HolderGroup& group : group_holders(holders)) {
    seen.holders.push_back({place_of(group.oldest), group.count, now - group.oldest.since});
  }
  return seen;
}

}  // namespace

std::vector<HolderGroup> group_holders(const std::vector<ResourceState::Claim>& holders) {
  std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, HolderGroup> by_place;
  for (const ResourceState::Claim& claim : holders) {
    HolderGroup& group = by_place[{claim.item.lane, claim.where.file_name(), claim.where.line()}];
    if (group.count++ == 0 || claim.since < group.oldest.since) group.oldest = claim;
  }
  std::vector<HolderGroup> groups;
  groups.reserve(by_place.size());
  for (auto& [place, group] : by_place) groups.push_back(std::move(group));
  std::ranges::sort(groups, {},
                    [](const HolderGroup& group) { return std::pair(-group.count, group.oldest.since); });
  return groups;
}

Place place_of(const ResourceState::Claim& claim) {
  if (claim.where.line() == 0) return {.lane = claim.item.lane};
  return {.lane = claim.item.lane,
          .site = Site{.function = short_function_name(claim.where.function_name()),
                       .file = without_folder(claim.where.file_name()),
                       .line = static_cast<int>(claim.where.line())}};
}

WaitKind wait_kind_of(ResourceKind kind) {
  switch (kind) {
    case ResourceKind::permits: return WaitKind::permit;
    case ResourceKind::lock: return WaitKind::lock;
    case ResourceKind::service: return WaitKind::socket;
  }
  return WaitKind::other;
}

std::vector<ResourceObservation> observe_resources(detail::PoolId pool) {
  const auto shown = ResourceState::shown_with(pool);
  std::map<std::string_view, std::vector<const ResourceState*>> by_name;
  for (const auto& resource : shown) by_name[resource->options.name].push_back(resource.get());
  std::vector<ResourceObservation> seen;
  seen.reserve(by_name.size());
  for (const auto& [name, same_name] : by_name) seen.push_back(observe_as_one(same_name));
  return seen;
}

}  // namespace poolwatch::native
