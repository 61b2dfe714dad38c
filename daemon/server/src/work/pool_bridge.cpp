#include "work/pool_bridge.hpp"

#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/post.hpp>
#include <memory>
#include <utility>

#include "http/connection.hpp"
#include "work/exchange.hpp"

namespace poolwatch::serving {
namespace {

/// A request with a client holds a connection, and those are limited. This limits the others, which clients
/// that queue and reset in a loop could pile up behind a stuck worker.
constexpr int max_abandoned = 16'384;

/// An allocator for one Asio operation at a time. Asio frees an operation before it calls the handler.
template <class T>
struct FixedMemory {
  using value_type = T;

  explicit FixedMemory(PoolBridge::CallMemory* memory) : memory(memory) {}
  template <class Other>
  FixedMemory(const FixedMemory<Other>& other) : memory(other.memory) {}

  T* allocate(std::size_t) const {
    static_assert(sizeof(T) <= sizeof *memory);
    return reinterpret_cast<T*>(memory);
  }
  void deallocate(T*, std::size_t) const {}
  friend bool operator==(const FixedMemory&, const FixedMemory&) = default;

  PoolBridge::CallMemory* memory;
};

}  // namespace

PoolBridge::~PoolBridge() {
  for (Exchange* exchange = returned_; exchange;) delete std::exchange(exchange, exchange->next);
}

void PoolBridge::set_limits(const ServerLimits& limits) {
  request_timeout_ = limits.request_timeout;
  max_queued_ = limits.max_queued;
  thread_.set_limits(limits.work);
}

void PoolBridge::add_to(HttpStats& stats) const {
  counts_.add_to(stats);
  stats.timers += pending_timers_;
  ++stats.io_threads;
}

void PoolBridge::serve(Connection& connection, Message message) {
  Route* const route = routes_.find(message.method(), message.path());
  if (!route) {
    const Response response = routes_.refusal(message.path());
    turn_away(nullptr, message, {Outcome::unrouted, response.status});
    return connection.respond(response);
  }
  const bool is_full = !has_room(*route);
  const auto ticket = is_full ? std::nullopt : route->admission.admit(Clock::now());
  if (!ticket) {
    turn_away(route, message, {Outcome::shed, 503});
    return connection.respond_with_error(503, is_full ? "this route's queue is full" : overload_reason);
  }

  std::chrono::milliseconds timeout = route->timeout;
  if (timeout == timeout.zero()) timeout = request_timeout_;
  try {
    open_batch(detail::Access::state(route->lane));
    Exchange::begin(*this, connection, *route, std::move(message), *ticket, timeout);
  } catch (...) {
    route->admission.release();
    throw;
  }
}

void PoolBridge::on_unreadable(const Message& so_far, int status, Clock::duration spent) noexcept {
  turn_away(nullptr, so_far,
            {status == client_gone_status ? Outcome::reset : Outcome::malformed, status, spent});
}

void PoolBridge::turn_away(const Route* route, const Message& message, const Ending& ending) noexcept {
  counts_.turn_away(route, message, ending);
  log_access(message, ending);
}

void PoolBridge::end_request(Route& route, const Message& message, const AdmissionLimit::Ticket& ticket,
                             const Ending& ending) noexcept {
  counts_.end(route, message, ending);
  log_access(message, ending);
  if (!route.sheds_overload) return;

  const Clock::time_point now = ticket.arrival + ending.duration;
  if (ending.outcome == Outcome::served || ending.outcome == Outcome::failed) {
    route.admission.on_answered(ticket, now);
  } else if (ending.outcome != Outcome::shed && route.admission.on_lost(ticket, now)) {
    log_.write(LogLevel::warn, "a route is losing requests, so those past its limit now get 503",
               {{"route", route.lane.name()}, {"limit", static_cast<double>(route.admission.limit())}});
  }
}

void PoolBridge::log_access(const Message& message, const Ending& ending) noexcept {
  if (!has_access_log_) return;
  const auto microseconds = std::chrono::round<std::chrono::microseconds>(ending.duration).count();
  // Not the query, which may hold a secret.
  log_.write(LogLevel::info, "request",
             {{"client", message.client_address},
              {"method", message.method()},
              {"path", message.path()},
              {"status", static_cast<double>(ending.status)},
              {"ms", static_cast<double>(microseconds) / 1000}});
}

bool PoolBridge::has_room(const Route& route) const {
  return detail::waiting_work(detail::Access::state(route.lane)) < max_queued_ &&
         route.abandoned < max_abandoned;
}

void PoolBridge::open_batch(detail::LaneState& lane) {
  if (batch_) return;
  // This runs after the events that are ready now, and before the thread can sleep.
  boost::asio::post(thread_.context(), [this] { batch_.reset(); });
  batch_.emplace(lane);
}

void PoolBridge::take_back(Exchange* exchange) noexcept {
  Exchange* newest = returned_;
  do {
    exchange->next = newest;
  } while (!returned_.compare_exchange_weak(newest, exchange));
  // Only the first onto an empty stack calls the I/O thread. Whatever comes before that arrives rides along.
  if (newest) return;
  const FixedMemory<void> memory{&call_memory_};
  boost::asio::post(thread_.context(), boost::asio::bind_allocator(memory, [this] { conclude_returned(); }));
}

void PoolBridge::conclude_returned() {
  Exchange* oldest = nullptr;
  for (Exchange* exchange = returned_.exchange(nullptr); exchange;) {
    Exchange* const older = std::exchange(exchange->next, oldest);
    oldest = std::exchange(exchange, older);
  }
  while (oldest) std::unique_ptr<Exchange>(std::exchange(oldest, oldest->next))->conclude();
}

}  // namespace poolwatch::serving
