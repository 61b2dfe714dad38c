#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "http/io_thread.hpp"
#include "poolwatch/detail/scheduling.hpp"
#include "work/request_counts.hpp"
#include "work/routes.hpp"

namespace poolwatch::serving {

class Exchange;

inline constexpr std::string_view overload_reason = "this route has more requests than it can answer in time";

/// One I/O thread of the work port: it hands requests to the pool and takes their answers back. Both go in
/// batches, so that many requests share the cost of waking a thread, and no request waits for a batch to
/// fill.
class PoolBridge final : private RequestSink {
 public:
  using CallMemory = std::array<std::byte, 128>;

  PoolBridge(Routes& routes, Port& port, Log& log)
      : routes_(routes), log_(log), counts_(routes.all()), thread_(port, log) {}
  PoolBridge(const PoolBridge&) = delete;
  PoolBridge& operator=(const PoolBridge&) = delete;
  /// The pool must have let go of every request.
  ~PoolBridge();

  void start() { thread_.start("poolwatch-io", *this); }

  // For any thread.

  IoThread& thread() { return thread_; }
  void set_limits(const ServerLimits& limits);
  void set_access_log(bool is_on) { has_access_log_ = is_on; }
  void add_to(HttpStats& stats) const;
  const RequestCounts& counts() const { return counts_; }

 private:
  friend Exchange;

  void serve(Connection& connection, Message message) override;
  void on_unreadable(const Message& so_far, int status, Clock::duration spent) noexcept override;

  bool has_room(const Route& route) const;
  void open_batch(detail::LaneState& lane);

  /// Every request passes through one of these two, once.
  void turn_away(const Route* route, const Message& message, const Ending& ending) noexcept;
  void end_request(Route& route, const Message& message, const AdmissionLimit::Ticket& ticket,
                   const Ending& ending) noexcept;
  void log_access(const Message& message, const Ending& ending) noexcept;

  /// From any thread: the pool has finished with the exchange, which is this thread's again.
  void take_back(Exchange* exchange) noexcept;
  void conclude_returned();

  Routes& routes_;
  Log& log_;
  std::atomic<std::chrono::milliseconds> request_timeout_{};
  std::atomic<int> max_queued_ = 0;
  std::atomic<bool> has_access_log_ = false;
  std::atomic<std::int64_t> pending_timers_ = 0;
  RequestCounts counts_;
  std::optional<detail::WakeBatch> batch_;
  /// A stack, newest first, on a cache line of its own because workers write it.
  alignas(64) std::atomic<Exchange*> returned_ = nullptr;
  /// For the one call to the I/O thread that can be on its way, which therefore cannot fail.
  alignas(std::max_align_t) CallMemory call_memory_{};
  alignas(64) IoThread thread_;
};

}  // namespace poolwatch::serving
