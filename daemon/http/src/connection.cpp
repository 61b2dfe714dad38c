#include "http/connection.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>

namespace poolwatch::serving {
namespace {

/// Closing with input unread sends a reset, which may destroy the last answer before the client has read it.
constexpr std::chrono::seconds linger_time{1};
/// A request that was on its way when the drain began is still served.
constexpr std::chrono::milliseconds idle_time_in_drain{200};
/// A timer that is this late shows that the process was stopped, which is not the client's fault.
constexpr std::chrono::seconds sign_of_a_pause{1};

}  // namespace

Connection::Connection(IoThread& thread, Socket socket, Port::Admission admission)
    : thread_(thread), socket_(std::move(socket)), admission_(admission), timer_(socket_.get_executor()) {}

void Connection::start() {
  thread_.connections_.insert(this);
  boost::system::error_code error;
  socket_.non_blocking(true, error);
  if (error) return close();
  if (admission_ == Port::Admission::refuse) return respond(error_response(503, "too many connections"));
  enter(State::idle);
  read();
}

void Connection::close() {
  if (std::exchange(state_, State::closed) == State::closed) return;
  if (answer_) std::exchange(answer_, nullptr)->on_client_gone();
  if (reader_) {
    thread_.sink_->on_unreadable(reader_->message(), client_gone_status, Clock::now() - reading_since_);
  }
  boost::system::error_code ignored;
  socket_.close(ignored);
  timer_.cancel();
  thread_.connections_.erase(this);
  thread_.port_.release(admission_);
}

void Connection::read() {
  if (is_read_pending_ || state_ == State::closed) return;
  const bool is_far_ahead = state_ != State::reading && input_.size() >= chunk_.size();
  if (has_input_ended_ || is_far_ahead) return watch_for_reset();

  is_read_pending_ = true;
  socket_.async_read_some(boost::asio::buffer(chunk_),
                          [self = shared_from_this()](boost::system::error_code error, std::size_t size) {
                            self->on_read(error, size);
                          });
}

void Connection::on_read(boost::system::error_code error, std::size_t size) {
  is_read_pending_ = false;
  has_input_ended_ = error == boost::asio::error::eof;
  if (error && (!has_input_ended_ || state_ == State::lingering)) return close();

  if (state_ != State::lingering) input_.append(chunk_.data(), size);
  if (state_ == State::idle || state_ == State::reading) parse();
  read();
}

void Connection::watch_for_reset() {
  if (std::exchange(is_watching_for_reset_, true)) return;
  socket_.async_wait(Socket::wait_error,
                     [self = shared_from_this()](boost::system::error_code) { self->close(); });
}

void Connection::parse() {
  if (!reader_) {
    input_.erase(0, input_.find_first_not_of("\r\n"));  // Some clients end a body with an empty line.
    if (input_.empty()) return has_input_ended_ ? close() : void();
    reader_.emplace(thread_.limits_);
  }

  switch (reader_->read(input_)) {
    case RequestReader::Result::needs_more: return on_partial_request();
    case RequestReader::Result::refused: return refuse(reader_->refusal().status, reader_->refusal().reason);
    case RequestReader::Result::complete: break;
  }
  Message message = std::move(reader_->message());
  reader_.reset();
  framing_ = {message.method() == "HEAD", message.is_http_1_0, message.keep_alive};
  state_ = State::waiting;
  thread_.sink_->serve(*this, std::move(message));
}

void Connection::on_partial_request() {
  if (has_input_ended_) return refuse(400, "the request is incomplete");
  if (state_ == State::idle) {
    reading_since_ = Clock::now();
    enter(State::reading);
  }
  // Only a client that has left a full buffer of answers unread has no room for this.
  if (reader_->take_continue() && !send("HTTP/1.1 100 Continue\r\n\r\n").empty()) close();
}

void Connection::refuse(int status, std::string_view reason) {
  const Response response = error_response(status, reason);
  const auto spent = state_ == State::reading ? Clock::now() - reading_since_ : Clock::duration();
  thread_.sink_->on_unreadable(reader_->message(), status, spent);
  framing_ = {.head_only = reader_->message().method() == "HEAD"};
  reader_.reset();
  respond(response);
}

void Connection::wait_for(PendingAnswer& answer, Clock::time_point deadline) {
  answer_ = &answer;
  set_deadline(deadline);
}

void Connection::respond(const Response& response) {
  answer_ = nullptr;
  if (thread_.drain_patience_) framing_.keep_alive = false;
  const std::string_view rest = send(thread_.writer_.write(response, framing_));
  if (rest.empty()) return on_written();

  // If the send failed for good, so will this.
  output_ = rest;
  enter(State::writing);
  boost::asio::async_write(socket_, boost::asio::buffer(output_),
                           [self = shared_from_this()](boost::system::error_code error, std::size_t) {
                             std::string().swap(self->output_);
                             error || self->state_ == State::closed ? self->close() : self->on_written();
                           });
}

std::string_view Connection::send(std::string_view bytes) {
  boost::system::error_code ignored;
  return bytes.substr(socket_.write_some(boost::asio::buffer(bytes), ignored));
}

void Connection::on_written() {
  if (!framing_.keep_alive) input_.clear();
  if (!input_.empty()) {
    // The next request has come already. Other connections get their turn first.
    enter(State::writing);
    return boost::asio::post(socket_.get_executor(), [self = shared_from_this()] {
      if (self->state_ == State::closed) return;
      self->enter(State::idle);
      self->parse();
      self->read();
    });
  }
  if (has_input_ended_) return close();

  if (input_.capacity() > chunk_.size() / 2) input_.shrink_to_fit();
  if (!framing_.keep_alive) {
    boost::system::error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
  }
  enter(framing_.keep_alive ? State::idle : State::lingering);
  read();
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
  if (state_ == State::reading) allowed = limits.read_timeout;
  if (state_ == State::writing) allowed = limits.write_timeout;
  return std::min(allowed, patience.value_or(allowed));
}

void Connection::hurry() {
  if (state_ != State::waiting) set_deadline(std::min(deadline_, Clock::now() + time_allowed()));
}

// A deadline that moves away leaves the timer as it is, to fire early and be set again. So a busy connection
// sets its timer once a timeout, not twice a request.
void Connection::set_deadline(Clock::time_point deadline) {
  deadline_ = deadline;
  if (alarm_ <= deadline) return;
  alarm_ = deadline;
  timer_.expires_at(alarm_);
  timer_.async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
    if (!cancelled && self->state_ != State::closed) self->on_timer();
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

void Connection::expire() {
  if (state_ == State::waiting) return std::exchange(answer_, nullptr)->on_deadline();
  if (state_ == State::reading) return refuse(408, "the request took too long to arrive");
  if (state_ == State::writing) {
    // Or the kernel would keep the unsent bytes for minutes.
    boost::system::error_code ignored;
    socket_.set_option(Socket::linger(true, 0), ignored);
  }
  close();
}

}  // namespace poolwatch::serving
