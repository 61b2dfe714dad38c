#include "stacks/resources.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "stacks/function_names.hpp"

namespace poolwatch::native {
namespace {

using detail::ResourceState;

ResourceObservation observe_namesakes(const std::vector<const ResourceState*>& namesakes) {
  const ResourceOptions& first = namesakes.front()->options;
  ResourceObservation seen{.name = first.name, .kind = wait_kind_of(first.kind), .capacity = 0};
  std::vector<ResourceState::Claim> holders;
  ResourceState::Clock::time_point last_change{};
  for (const ResourceState* resource : namesakes) {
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
  for (const Share& share : shares_of(holders)) {
    seen.holders.push_back({place_of(share.oldest), share.count, now - share.oldest.since});
  }
  return seen;
}

}  // namespace

std::vector<Share> shares_of(const std::vector<ResourceState::Claim>& holders) {
  std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, Share> by_place;
  for (const ResourceState::Claim& claim : holders) {
    Share& share = by_place[{claim.item.lane, claim.where.file_name(), claim.where.line()}];
    if (share.count++ == 0 || claim.since < share.oldest.since) share.oldest = claim;
  }
  std::vector<Share> shares;
  shares.reserve(by_place.size());
  for (auto& [place, share] : by_place) shares.push_back(std::move(share));
  std::ranges::sort(shares, {},
                    [](const Share& share) { return std::pair(-share.count, share.oldest.since); });
  return shares;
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
  for (const auto& [name, namesakes] : by_name) seen.push_back(observe_namesakes(namesakes));
  return seen;
}

}  // namespace poolwatch::native
