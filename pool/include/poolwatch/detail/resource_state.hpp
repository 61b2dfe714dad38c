#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <source_location>
#include <vector>

#include "poolwatch/detail/workers.hpp"
#include "poolwatch/resource.hpp"

namespace poolwatch::detail {

/// The waiters and holders of one Resource, which its tickets and the exporters share. Any thread may use it.
class ResourceState {
 public:
  using Clock = std::chrono::steady_clock;

  /// Who asked for a ticket, where and when.
  struct Claim {
    pid_t thread = 0;
    CurrentItem item{};
    std::source_location where{};
    Clock::time_point since{};  ///< When it began to wait, and later to hold.
  };

  struct Reading {
    int waiters = 0;
    std::vector<Claim> holders{};
    Clock::time_point last_change{};  ///< When a unit was last taken or given back.
    std::uint64_t acquired = 0;
    Clock::duration wait_time{};
  };

  /// The existing resources that are to be shown with the pool.
  static std::vector<std::shared_ptr<const ResourceState>> shown_with(PoolId pool);

  explicit ResourceState(ResourceOptions options) : options(std::move(options)) {}

  TicketId request(Claim claim);
  void acquire(TicketId ticket);
  void release(TicketId ticket);

  Reading read() const;
  /// Whether the last ticket that the thread asked for in this item is waiting, or is held.
  bool is_awaited_by(pid_t thread, const CurrentItem& item) const;
  bool is_held_by(pid_t thread, const CurrentItem& item) const;

  const ResourceOptions options;

 private:
  bool is_shown_with(PoolId pool) const;

  mutable std::mutex mutex_;
  std::map<TicketId, Claim> waiting_;
  std::map<TicketId, Claim> held_;
  std::set<PoolId> users_;
  std::uint64_t requested_ = 0;
  std::uint64_t acquired_ = 0;
  Clock::duration wait_time_{};
  Clock::time_point last_change_{};
};

}  // namespace poolwatch::detail
