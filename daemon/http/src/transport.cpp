#include "http/transport.hpp"

namespace poolwatch::serving {

TlsSession::Status Transport::decode(std::string_view bytes, std::string& text) {
  if (!tls_) {
    text.append(bytes);
    return TlsSession::Status::open;
  }
  const bool was_in_handshake = is_in_handshake();
  const TlsSession::Status status = tls_->receive(bytes, text, unsent_);
  if (was_in_handshake) write_unsent();
  return status;
}

void Transport::send(std::string_view text) {
  if (tls_) {
    tls_->send(text, unsent_);
    write_unsent();
  } else {
    unsent_.append(has_unsent() ? text : write_some(text));
  }
}

void Transport::send_end() {
  if (!tls_) return;
  tls_->end(unsent_);
  write_unsent();
}

std::string_view Transport::write_some(std::string_view bytes) {
  boost::system::error_code ignored;
  return bytes.substr(socket_.write_some(boost::asio::buffer(bytes), ignored));
}

void Transport::write_unsent() { std::string(write_some(unsent_)).swap(unsent_); }

}  // namespace poolwatch::serving
