#include "http/connection.hpp"

#include <fmt/format.h>

#include <boost/asio/post.hpp>
#include <utility>

namespace poolwatch::serving {
namespace {

/// The first byte of every TLS connection.
constexpr char tls_handshake_record = 0x16;
/// A client that closes this soon after its request has not given up: it never meant to send more.
constexpr std::chrono::milliseconds prompt_close{50};

boost::asio::ip::tcp::endpoint unmapped(const boost::asio::ip::tcp::endpoint& endpoint) {
  namespace ip = boost::asio::ip;
  const ip::address address = endpoint.address();
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return endpoint;
  return {ip::make_address_v4(ip::v4_mapped, address.to_v6()), endpoint.port()};
}

std::string address_of_peer(const Socket& socket) {
  boost::system::error_code has_left;
  const auto peer = socket.remote_endpoint(has_left);
  return has_left ? "" : unmapped(peer).address().to_string();
}

}  // namespace

Connection::Connection(IoThread& thread, Socket socket, Port::Admission admission)
    : thread_(thread),
      transport_(std::move(socket)),
      admission_(admission),
      timer_(transport_.socket().get_executor()) {}

void Connection::start() noexcept {
  attempt([this] {
    thread_.connections_.insert(this);
    transport_.socket().non_blocking(true);
    client_address_ = address_of_peer(transport_.socket());
    if (const TlsContext context = thread_.port_.tls()) {
      transport_.set_tls(std::make_unique<TlsSession>(context));
      enter(State::handshake);
    } else {
      begin_serving();
    }
    read();
  });
}

std::optional<Connection::Ends> Connection::ends() {
  boost::system::error_code error;
  const auto client = transport_.socket().remote_endpoint(error);
  if (error) return std::nullopt;
  const auto server = transport_.socket().local_endpoint(error);
  if (error) return std::nullopt;
  return Ends{unmapped(client), unmapped(server)};
}

void Connection::begin_serving() {
  if (admission_ == Port::Admission::refuse) return write(error_response(503, "too many connections"));
  enter(State::idle);
}

void Connection::close() noexcept {
  if (std::exchange(state_, State::closed) == State::closed) return;
  if (answer_) std::exchange(answer_, nullptr)->on_client_gone();
  if (reader_) thread_.sink_->on_unreadable(reader_->message(), client_gone_status, Clock::now() - since_);
  boost::system::error_code ignored;
  transport_.socket().close(ignored);
  timer_.cancel();
  thread_.connections_.erase(this);
  thread_.port_.release(admission_);
}

void Connection::read() {
  if (is_read_pending_ || state_ == State::closed) return;
  const bool is_far_ahead = state_ != State::reading && input_.size() >= chunk_.size();
  if (has_input_ended_ || is_far_ahead) return watch_for_reset();

  is_read_pending_ = true;
  transport_.socket().async_read_some(
      boost::asio::buffer(chunk_),
      [self = shared_from_this()](boost::system::error_code error, std::size_t size) {
        self->attempt([&] { self->on_read(error, {self->chunk_.data(), size}); });
      });
}

void Connection::on_read(boost::system::error_code error, std::string_view bytes) {
  is_read_pending_ = false;
  has_input_ended_ = error == boost::asio::error::eof;
  const bool may_half_close = state_ != State::handshake && state_ != State::lingering;
  if (state_ == State::closed || (error && !(has_input_ended_ && may_half_close))) return close();

  if (state_ == State::handshake) {
    on_handshake_bytes(bytes);
  } else if (state_ != State::lingering) {
    const TlsSession::Status status = transport_.decode(bytes, input_);
    if (status == TlsSession::Status::failed) return close();
    has_input_ended_ |= status == TlsSession::Status::ended;
  }
  if (state_ == State::waiting && has_input_ended_) ask_whether_client_is_there();
  if (state_ == State::idle || state_ == State::reading) parse();
  read();
}

void Connection::on_handshake_bytes(std::string_view bytes) {
  if (!std::exchange(has_heard_from_client_, true) && !bytes.starts_with(tls_handshake_record)) {
    transport_.set_tls(nullptr);
    return write(error_response(400, "this port speaks HTTPS: begin the URL with https://"));
  }
  const TlsSession::Status status = transport_.decode(bytes, input_);
  if (status == TlsSession::Status::failed) {
    thread_.log_.write(LogLevel::debug, fmt::format("the TLS handshake with {} failed: {}", client_address_,
                                                    transport_.tls()->failure()));
    return enter(State::lingering);  // So that the client can read the alert that tells why.
  }
  has_input_ended_ = status == TlsSession::Status::ended;
  if (!transport_.is_in_handshake()) begin_serving();
}

// A client that has left and one that has closed only its sending half look the same until they are sent
// something: the first then resets. All answers begin alike, so the second loses nothing by the question.
void Connection::ask_whether_client_is_there() {
  if (Clock::now() - since_ < prompt_close) return;
  transport_.send(start_of_every_response);
  sent_ahead_ = start_of_every_response.size();
}

void Connection::watch_for_reset() {
  if (std::exchange(is_watching_for_reset_, true)) return;
  transport_.socket().async_wait(Socket::wait_error,
                                 [self = shared_from_this()](boost::system::error_code) { self->close(); });
}

void Connection::parse() {
  if (!reader_) {
    input_.erase(0, input_.find_first_not_of("\r\n"));  // Some clients end a body with an empty line.
    if (input_.empty()) return has_input_ended_ ? close() : void();
    reader_.emplace(thread_.limits_).message().client_address = client_address_;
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
  has_had_request_ = true;
  thread_.sink_->serve(*this, std::move(message));
}

void Connection::on_partial_request() {
  if (has_input_ended_) return refuse(400, "the request is incomplete");
  if (state_ == State::idle) {
    since_ = Clock::now();
    enter(State::reading);
  }
  if (reader_->take_continue()) transport_.send("HTTP/1.1 100 Continue\r\n\r\n");
}

void Connection::refuse(int status, std::string_view reason) {
  const Response response = error_response(status, reason);
  const auto spent = state_ == State::reading ? Clock::now() - since_ : Clock::duration();
  thread_.sink_->on_unreadable(reader_->message(), status, spent);
  framing_ = {.head_only = reader_->message().method() == "HEAD"};
  reader_.reset();
  write(response);
}

void Connection::respond(const Response& response) noexcept {
  answer_ = nullptr;
  attempt([&] { write(response); });
}

void Connection::respond_with_error(int status, std::string_view reason) noexcept {
  answer_ = nullptr;
  attempt([&] { write(error_response(status, reason)); });
}

void Connection::write(const Response& response) {
  if (thread_.drain_patience_) framing_.keep_alive = false;
  transport_.send(thread_.writer_.write(response, framing_).substr(std::exchange(sent_ahead_, 0)));
  if (!framing_.keep_alive) transport_.send_end();
  if (!transport_.has_unsent()) return on_written();

  enter(State::writing);
  transport_.async_flush([self = shared_from_this()](boost::system::error_code error) {
    if (error || self->state_ == State::closed) return self->close();
    self->attempt([&] { self->on_written(); });
  });
}

void Connection::on_written() {
  if (!framing_.keep_alive) input_.clear();
  if (!input_.empty()) {
    // The next request has come already. Other connections get their turn first.
    enter(State::writing);
    return boost::asio::post(timer_.get_executor(), [self = shared_from_this()] {
      if (self->state_ == State::closed) return;
      self->attempt([&] {
        self->enter(State::idle);
        self->parse();
        self->read();
      });
    });
  }
  if (has_input_ended_) return close();

  if (input_.capacity() > chunk_.size() / 2) input_.shrink_to_fit();
  if (!framing_.keep_alive) {
    boost::system::error_code ignored;
    transport_.socket().shutdown(Socket::shutdown_send, ignored);
  }
  enter(framing_.keep_alive ? State::idle : State::lingering);
  read();
}

}  // namespace poolwatch::serving
