#pragma once

#include <boost/asio/write.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "http/socket.hpp"
#include "http/tls.hpp"

namespace poolwatch::serving {

/// A non-blocking socket that carries text, with or without TLS. Its owner reads the socket, and passes what
/// comes through decode(). For one thread.
class Transport {
 public:
  explicit Transport(Socket socket) : socket_(std::move(socket)) {}

  Socket& socket() { return socket_; }
  /// Null for plain text.
  void set_tls(std::unique_ptr<TlsSession> session) { tls_ = std::move(session); }
  const TlsSession* tls() const { return tls_.get(); }
  bool is_in_handshake() const { return tls_ && !tls_->is_established(); }

  /// Appends the text that the bytes hold, and answers what belongs to a handshake.
  TlsSession::Status decode(std::string_view bytes, std::string& text);

  /// Sends as much as the socket takes at once, and keeps the rest. Not during an async_flush().
  void send(std::string_view text);
  /// Follows the last send(). With TLS, it lets the peer tell the end from a cut.
  void send_end();

  bool has_unsent() const { return !unsent_.empty(); }
  /// If a send() failed for good, so will this. `done` takes an error_code, and must keep the owner alive.
  template <class Handler>
  void async_flush(Handler done) {
    boost::asio::async_write(socket_, boost::asio::buffer(unsent_),
                             [this, done = std::move(done)](boost::system::error_code error, std::size_t) {
                               std::string().swap(unsent_);
                               done(error);
                             });
  }

 private:
  /// Returns what the socket did not take.
  std::string_view write_some(std::string_view bytes);
  void write_unsent();

  Socket socket_;
  std::unique_ptr<TlsSession> tls_;
  std::string unsent_;
};

}  // namespace poolwatch::serving
