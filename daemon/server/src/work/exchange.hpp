#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <stop_token>
#include <string>

#include "poolwatch/asio.hpp"
#include "work/pool_bridge.hpp"

namespace poolwatch::serving {

/// One request on its way through the pool and back.
///
/// Its I/O thread makes it and submits it. The pool then holds it until the handler has ended, or until it is
/// discarded unrun; either way it returns to the I/O thread, which alone deletes it. So that thread may use
/// it at any time, to answer in the handler's stead when the deadline passes. Whichever comes first of the
/// handler's answer, the deadline and the client's leaving settles it, and is the one outcome counted.
class Exchange final : public detail::Job, private PendingAnswer {
 public:
  // For the I/O thread.

  /// Releases the ticket's admission in the end, unless it throws.
  static void begin(PoolBridge& bridge, Connection& connection, Route& route, Message message,
                    const AdmissionLimit::Ticket& ticket, Clock::duration timeout);
  /// After it has come back from the pool.
  void conclude() noexcept;
  ~Exchange() override = default;

  Exchange* next = nullptr;  ///< In the bridge's stack.

  // For the handler.

  const Message& message() const { return message_; }
  const Router::Parameters& parameters() const { return parameters_; }
  std::stop_token stop_token() const { return stop_.get_token(); }
  detail::AdmittedExecutor executor() const { return {route_.lane, bridge_.thread_.context()}; }
  std::atomic<std::int64_t>& pending_timers() const { return bridge_.pending_timers_; }

 private:
  /// An answer of the server's own, which takes no memory to decide on.
  struct Refusal {
    Outcome outcome;
    std::string_view reason;
  };
  static constexpr Refusal shutting_down{Outcome::shed, "the server is shutting down"};
  static constexpr Refusal out_of_memory{Outcome::shed, "the server is out of memory"};
  static constexpr Refusal stale{Outcome::shed, overload_reason};
  static constexpr Refusal expired{Outcome::expired, "the deadline passed while the request was queued"};

  struct LeavePool {
    void operator()(Exchange* exchange) const noexcept;
  };
  /// The pool's hold on a request that has started. However the handler ends, this sends the request back.
  using Running = std::unique_ptr<Exchange, LeavePool>;

  Exchange(PoolBridge& bridge, Connection& connection, Route& route, Message message,
           const AdmissionLimit::Ticket& ticket, Clock::duration timeout);

  detail::LaneState& lane_state() const { return detail::Access::state(route_.lane); }

  // On the pool.
  void run() override;
  void discard() noexcept override;
  void call_handler(Running& self);
  static boost::asio::awaitable<void> await_handler(Running self, boost::asio::awaitable<Response> handler);
  void on_handler_end(const std::exception_ptr& error) noexcept;
  void take_result(const std::exception_ptr& error);
  void on_handler_failure(const std::type_info* type, std::string_view what);

  // On the I/O thread.
  void on_deadline() override;
  void on_client_gone() noexcept override;
  /// Tells the handler to stop, or keeps it from starting. True if it had started.
  bool abandon();
  /// Counts the request, and returns the connection that waited for it.
  Connection& settle(Outcome outcome, int status, std::string_view error_type = {});
  void refuse(const Refusal& refusal);

  PoolBridge& bridge_;
  Route& route_;
  Connection* connection_;  ///< Null once settled. Only for the I/O thread.
  Message message_;
  AdmissionLimit::Ticket ticket_;
  Deadline deadline_;
  std::stop_source stop_;
  /// Set by the worker that starts the handler or by the I/O thread that gives up, whichever is first.
  std::atomic<bool> is_start_decided_ = false;
  bool was_revoked_ = false;

  // The pool's to write, and the I/O thread's to read once it is back.
  Request request_{*this};
  Router::Parameters parameters_;
  std::size_t middleware_entered_ = 0;
  const Refusal* refusal_ = &shutting_down;  ///< Null if `response_` is the answer.
  Response response_;
  std::string error_type_;  ///< Empty unless the handler failed.
};

}  // namespace poolwatch::serving
