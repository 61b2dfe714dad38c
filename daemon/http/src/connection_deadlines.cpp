// How long a connection may stay in each state, and what happens then.

#include <algorithm>

#include "http/connection.hpp"

namespace poolwatch::serving {
namespace {

/// Closing with input unread sends a reset, which may destroy the last answer before the client has read it.
constexpr std::chrono::seconds linger_time{1};
/// A request that was on its way when the drain began is still served.
constexpr std::chrono::milliseconds idle_time_in_drain{200};
/// A new connection counts as idle only after this, since its request may be on its way.
constexpr std::chrono::milliseconds time_for_first_request{250};
/// A timer that is this late shows that the process was stopped, which is not the client's fault.
constexpr std::chrono::seconds sign_of_a_pause{1};

}  // namespace

void Connection::wait_for(PendingAnswer& answer, Clock::time_point since, Clock::time_point deadline) {
  set_deadline(deadline);
  since_ = since;
  answer_ = &answer;
}

void Connection::enter(State state) {
  state_ = state;
  set_deadline(Clock::now() + time_allowed());
}

Clock::duration Connection::time_allowed() const {
  const PortLimits& limits = thread_.limits_;
  const auto& patience = thread_.drain_patience_;
  Clock::duration allowed = linger_time;
  if (state_ == State::idle) allowed = patience ? idle_time_in_drain : limits.keep_alive_timeout;
  if (state_ == State::handshake || state_ == State::reading) allowed = limits.read_timeout;
  if (state_ == State::writing) allowed = limits.write_timeout;
  return std::min(allowed, patience.value_or(allowed));
}

Connection::Activity Connection::activity(Clock::time_point now) {
  if (state_ == State::reading) return Activity::reading;
  if (state_ == State::waiting) return Activity::waiting;
  if (state_ == State::writing) return Activity::writing;
  if (state_ == State::lingering) return Activity::idle;
  if (state_ == State::handshake && has_heard_from_client_) return Activity::handshake;

  boost::system::error_code has_left;
  if (transport_.socket().available(has_left) > 0) return Activity::about_to_ask;
  const Clock::duration silent_for = now - (deadline_ - time_allowed());
  return !has_had_request_ && silent_for < time_for_first_request ? Activity::about_to_ask : Activity::idle;
}

void Connection::hurry() noexcept {
  if (state_ == State::waiting) return;
  attempt([this] { set_deadline(std::min(deadline_, Clock::now() + time_allowed())); });
}

// A deadline that moves away leaves the timer as it is, to fire early and be set again. So a busy connection
// sets its timer once a timeout, not twice a request.
void Connection::set_deadline(Clock::time_point deadline) {
  deadline_ = deadline;
  if (alarm_ <= deadline) return;
  alarm_ = deadline;
  timer_.expires_at(alarm_);
  timer_.async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
    if (!cancelled && self->state_ != State::closed) self->attempt([&] { self->on_timer(); });
  });
}

void Connection::on_timer() {
  alarm_ = Clock::time_point::max();
  const Clock::time_point now = Clock::now();
  if (now < deadline_) return set_deadline(deadline_);
  if (state_ != State::waiting && now - deadline_ > sign_of_a_pause) return enter(state_);
  if (state_ != State::waiting && state_ != State::lingering && !thread_.drain_patience_) {
    thread_.port_.count_timeout();
  }
  expire();
}

void Connection::expire() noexcept {
  attempt([this] {
    if (state_ == State::waiting) return answer_->on_deadline();
    if (state_ == State::reading) return refuse(408, "the request took too long to arrive");
    if (state_ == State::idle) transport_.send_end();
    if (state_ == State::writing) {
      // Or the kernel would keep the unsent bytes for minutes.
      boost::system::error_code ignored;
      transport_.socket().set_option(Socket::linger(true, 0), ignored);
    }
    close();
  });
}

}  // namespace poolwatch::serving
