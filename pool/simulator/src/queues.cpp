#include "queues.hpp"

#include <algorithm>
#include <numeric>

namespace poolwatch::simulator {

int Queues::Lane::limit() const {
  const int found = discovered.most;
  return max_concurrency == 0 || found == 0 ? std::max(max_concurrency, found)
                                            : std::min(max_concurrency, found);
}

Queues::Queues(std::size_t lanes, bool serves_lanes_fairly)
    : serves_lanes_fairly_(serves_lanes_fairly), lanes_(lanes), order_(lanes) {
  std::iota(order_.begin(), order_.end(), std::uint8_t{0});
}

void Queues::push(const QueuedItem& item) {
  Lane& lane = lanes_[item.request->route];
  const bool is_new = item.kind == QueuedItem::Kind::new_work;
  (!serves_lanes_fairly_ ? shared_ : is_new ? lane.new_work : lane.continuations).push_back(item);
  lane.arrived += is_new ? 1 : 0;
  ++size_;
}

void Queues::revoke(const Request& request) {
  Lane& lane = lanes_[request.route];
  const auto is_its = [&](const QueuedItem& item) { return item.request == &request; };
  size_ -= std::erase_if(lane.new_work, is_its) + std::erase_if(shared_, is_its);
  ++lane.revoked;
}

std::optional<QueuedItem> Queues::take(bool is_in_reserve) {
  if (empty()) return std::nullopt;
  return serves_lanes_fairly_ ? take_in_rank_order(is_in_reserve) : take_in_arrival_order();
}

std::optional<QueuedItem> Queues::take_in_rank_order(bool is_in_reserve) {
  for (const std::size_t index : order_) {
    Lane& lane = lanes_[index];
    if (!lane.continuations.empty()) return pop(lane.continuations);
    if (may_start(lane, is_in_reserve)) return pop(lane.new_work);
  }
  return std::nullopt;
}

std::optional<QueuedItem> Queues::take_in_arrival_order() {
  if (size_ > shared_.size()) {
    if (auto set_aside = take_in_rank_order(false)) return set_aside;
  }
  for (; !shared_.empty(); shared_.pop_front()) {
    Lane& lane = lanes_[shared_.front().request->route];
    if (shared_.front().kind != QueuedItem::Kind::new_work || has_room(lane)) return pop(shared_);
    lane.new_work.push_back(shared_.front());
  }
  return std::nullopt;
}

QueuedItem Queues::pop(std::deque<QueuedItem>& queue) {
  const QueuedItem item = queue.front();
  queue.pop_front();
  --size_;
  if (item.kind == QueuedItem::Kind::new_work) count_in_flight(lanes_[item.request->route], +1);
  return item;
}

bool Queues::has_work(bool is_in_reserve) const {
  if (empty() || !shared_.empty()) return !empty();
  return std::ranges::any_of(lanes_, [&](const Lane& lane) {
    return !lane.continuations.empty() || may_start(lane, is_in_reserve);
  });
}

bool Queues::may_start(const Lane& lane, bool is_in_reserve) const {
  return !lane.new_work.empty() && has_room(lane) && (!is_in_reserve || lane.workers == 0);
}

bool Queues::has_room(const Lane& lane) const {
  const auto& [most, shared_with, is_in_doubt] = lane.discovered;
  if (shared_with && lanes_[*shared_with].shared_in_flight >= most) return false;
  return lane.limit() == 0 || lane.in_flight < lane.limit();
}

void Queues::finish(std::size_t lane) {
  ++lanes_[lane].finished;
  count_in_flight(lanes_[lane], -1);
}

void Queues::count_in_flight(Lane& lane, int change) {
  lane.in_flight += change;
  if (lane.discovered.shared_with) lanes_[*lane.discovered.shared_with].shared_in_flight += change;
}

void Queues::apply(const control::Decision& decision) {
  std::ranges::copy(decision.lane_order, order_.begin());
  for (std::size_t index = 0; index < decision.lane_limits.size(); ++index) {
    Lane& lane = lanes_[index];
    const int in_flight = lane.in_flight;
    count_in_flight(lane, -in_flight);
    lane.discovered = decision.lane_limits[index];
    count_in_flight(lane, in_flight);
  }
}

void Queues::describe(Duration now, std::span<RouteSnapshot> routes) const {
  const auto count = [&](const std::deque<QueuedItem>& queue) {
    for (const QueuedItem& item : queue) {
      RouteSnapshot& route = routes[item.request->route];
      ++route.queued;
      route.oldest_queued_age = std::max(route.oldest_queued_age, now - item.since);
    }
  };
  count(shared_);
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    const Lane& lane = lanes_[index];
    count(lane.new_work);
    count(lane.continuations);
    RouteSnapshot& route = routes[index];
    route.in_flight = lane.in_flight;
    route.limit = lane.limit();
    route.is_limit_in_doubt = lane.discovered.is_in_doubt && lane.limit() != lane.max_concurrency;
    route.held_by_limit = lane.waiting() > 0 && !has_room(lane);
    route.arrived = lane.arrived;
    route.started = lane.finished + static_cast<std::uint64_t>(lane.in_flight);
    route.finished = lane.finished;
  }
}

}  // namespace poolwatch::simulator
