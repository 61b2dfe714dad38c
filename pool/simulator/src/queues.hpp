#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "control/census.hpp"
#include "request.hpp"
#include "simulator/simulator.hpp"

namespace poolwatch::simulator {

/// A queued item.
struct QueuedItem {
  enum class Kind {
    new_work,
    continuation,  ///< Goes on after an await.
    completion,    ///< Takes no time, and wakes the worker that is blocked in the request.
  };

  Kind kind{};
  Request* request = nullptr;
  Duration since{};
};

/// What waits for a worker, in the scheduler's order and behind its limits.
class Queues {
 public:
  struct Lane {
    /// With one queue for all, this holds only what a limit has set aside.
    std::deque<QueuedItem> new_work{};
    std::deque<QueuedItem> continuations{};
    int max_concurrency = 0;
    control::LaneLimit discovered{};
    int shared_in_flight = 0;  ///< Of the lanes that share a limit under this lane's name.
    int workers = 0;           ///< That are in its items.
    int in_flight = 0;
    std::uint64_t arrived = 0;
    std::uint64_t finished = 0;
    std::uint64_t revoked = 0;

    int limit() const;
    std::int64_t waiting() const {
      return static_cast<std::int64_t>(arrived - finished - revoked) - in_flight;
    }
  };

  Queues(std::size_t lanes, bool serves_lanes_fairly);

  void push(const QueuedItem& item);
  /// Takes out new work that has not started.
  void revoke(const Request& request);
  /// `is_in_reserve`: only the last workers are left.
  std::optional<QueuedItem> take(bool is_in_reserve);
  bool has_work(bool is_in_reserve) const;
  void finish(std::size_t lane);
  void apply(const control::Decision& decision);

  bool empty() const { return size_ == 0; }
  Lane& operator[](std::size_t lane) { return lanes_[lane]; }
  const Lane& operator[](std::size_t lane) const { return lanes_[lane]; }
  void describe(Duration now, std::span<RouteSnapshot> routes) const;

 private:
  std::optional<QueuedItem> take_in_rank_order(bool is_in_reserve);
  std::optional<QueuedItem> take_in_arrival_order();
  QueuedItem pop(std::deque<QueuedItem>& queue);
  bool has_room(const Lane& lane) const;
  bool may_start(const Lane& lane, bool is_in_reserve) const;
  void count_in_flight(Lane& lane, int change);

  const bool serves_lanes_fairly_;
  std::vector<Lane> lanes_;
  std::vector<std::uint8_t> order_;
  std::deque<QueuedItem> shared_;
  std::size_t size_ = 0;
};

}  // namespace poolwatch::simulator
