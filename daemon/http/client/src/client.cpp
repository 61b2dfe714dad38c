#include "http/client.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/asio/post.hpp>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "destination.hpp"
#include "http/reply_reader.hpp"
#include "http/transport.hpp"
#include "kept_connections.hpp"

namespace poolwatch::program {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using serving::TlsSession;

/// One request and its reply. Callbacks, not a coroutine: a name lookup cannot be cancelled, so the timer
/// must be able to end the call while that step is still pending.
class PendingCall : public std::enable_shared_from_this<PendingCall> {
 public:
  PendingCall(asio::io_context& io, HttpCall call, HttpCallback done)
      : io_(io), call_(std::move(call)), done_(std::move(done)) {}

  void start() { asio::post(io_, then(&PendingCall::begin)); }

 private:
  /// A completion handler that takes the next step, unless the call is over. Whatever that throws ends it.
  template <class... Results>
  std::function<void(Results...)> then(void (PendingCall::*step)(Results...)) {
    return [self = shared_from_this(), step](Results... results) {
      if (!self->done_) return;
      try {
        (*self.*step)(results...);
      } catch (const std::exception& error) {
        if (!self->done_) throw;  // It is the caller's own.
        self->finish(std::make_exception_ptr(HttpCallError(error.what())), {});
      }
    };
  }

  void begin() {
    request_ = prepare_request(call_);
    timer_.expires_after(call_.timeout);
    timer_.async_wait(then(&PendingCall::on_timeout));
    transport_ = asio::use_service<KeptConnections>(context()).take(request_.destination);
    may_be_stale_ = transport_ != nullptr;
    transport_ ? send() : look_up();
  }

  void on_timeout(error_code) {
    const HttpCallTimeout timeout(fmt::format("no complete answer within {} ms", call_.timeout.count()));
    finish(std::make_exception_ptr(timeout), {});
  }

  void look_up() {
    const Destination& destination = request_.destination;
    // Asio looks names up one at a time, and an address should not queue behind a slow name.
    error_code is_a_name;
    const auto address = asio::ip::make_address(destination.host, is_a_name);
    if (is_a_name) {
      return resolver_.async_resolve(destination.host, std::to_string(destination.port),
                                     then(&PendingCall::on_looked_up));
    }
    untried_.emplace_back(address, destination.port);
    connect_to_next({});
  }

  void on_looked_up(error_code error, const tcp::resolver::results_type& entries) {
    untried_.assign(entries.begin(), entries.end());
    connect_to_next(error);
  }

  void connect_to_next(error_code last_error) {
    if (untried_.empty()) throw HttpCallError(last_error.message());
    const tcp::endpoint endpoint = untried_.front();
    untried_.pop_front();
    transport_ = std::make_unique<serving::Transport>(serving::Socket(io_));
    if (const error_code error = serving::open_socket(socket(), endpoint.protocol()))
      return connect_to_next(error);
    socket().non_blocking(true);
    socket().set_option(tcp::no_delay(true));
    socket().async_connect(endpoint, then(&PendingCall::on_connected));
  }

  void on_connected(error_code error) {
    if (error) return connect_to_next(error);
    const Destination& destination = request_.destination;
    if (!destination.tls) return send();
    transport_->set_tls(std::make_unique<TlsSession>(destination.tls, destination.host));
    on_received({}, 0);  // The client speaks first.
  }

  void send() {
    transport_->send(request_.bytes);
    transport_->has_unsent() ? transport_->async_flush(then(&PendingCall::on_sent)) : receive();
  }

  void on_sent(error_code error) { error ? on_broken(error) : receive(); }

  void receive() { socket().async_read_some(asio::buffer(chunk_), then(&PendingCall::on_received)); }

  void on_received(error_code error, std::size_t size) {
    if (error) return on_broken(error);
    const bool was_in_handshake = transport_->is_in_handshake();
    const TlsSession::Status status = transport_->decode({chunk_.data(), size}, input_);
    if (status == TlsSession::Status::failed) throw HttpCallError("TLS: " + transport_->tls()->failure());
    if (was_in_handshake) return transport_->is_in_handshake() ? receive() : send();

    if (!input_.empty()) may_be_stale_ = false;
    const bool has_ended = status == TlsSession::Status::ended;
    if (std::optional<HttpReply> reply = reader_.read(input_)) {
      if (reader_.keeps_connection() && input_.empty() && !has_ended) {
        asio::use_service<KeptConnections>(context()).keep(request_.destination, std::move(transport_));
      }
      return finish(nullptr, std::move(*reply));
    }
    has_ended ? on_broken(asio::error::eof) : receive();
  }

  void on_broken(error_code error) {
    // The other side may close a kept connection just as we use it. A GET is safe to send again.
    if (std::exchange(may_be_stale_, false)) return look_up();
    if (error != asio::error::eof) throw HttpCallError(error.message());
    finish(nullptr, reader_.finish());
  }

  void finish(std::exception_ptr error, HttpReply reply) {
    error_code ignored;
    if (transport_) socket().close(ignored);
    resolver_.cancel();
    timer_.cancel();
    std::exchange(done_, nullptr)(std::move(error), std::move(reply));
  }

  asio::execution_context& context() { return io_; }
  serving::Socket& socket() { return transport_->socket(); }

  asio::io_context& io_;
  HttpCall call_;
  HttpCallback done_;  ///< Empty once the call is over.
  PreparedRequest request_;
  serving::Timer timer_{io_};
  tcp::resolver resolver_{io_};
  std::deque<tcp::endpoint> untried_;
  std::unique_ptr<serving::Transport> transport_;
  bool may_be_stale_ = false;  ///< The connection is a kept one, and has not answered yet.
  ReplyReader reader_{call_.max_body_size};
  std::string input_;
  std::array<char, 8192> chunk_;
};

}  // namespace

void start_http_get(asio::io_context& io, HttpCall call, HttpCallback done) {
  std::make_shared<PendingCall>(io, std::move(call), std::move(done))->start();
}

HttpReply http_get(HttpCall call) {
  std::exception_ptr failure;
  HttpReply result;
  asio::io_context io;
  start_http_get(io, std::move(call), [&](std::exception_ptr error, HttpReply reply) {
    failure = std::move(error);
    result = std::move(reply);
  });
  io.run();
  if (failure) std::rethrow_exception(failure);
  return result;
}

}  // namespace poolwatch::program
