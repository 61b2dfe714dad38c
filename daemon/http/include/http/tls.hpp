#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "poolwatch/tls_options.hpp"

struct ssl_ctx_st;
struct ssl_st;

namespace poolwatch::serving {

/// Certificates as they were when they were read. Any thread may use it, and sessions keep it alive.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// Null if the options name no file. Throws std::invalid_argument, which names the file and its fault.
TlsContext load_server_tls(const TlsOptions& options);
/// Trusts the authorities in the file, or the system's if the name is empty. Throws as above.
TlsContext load_client_tls(const std::string& ca_file);

/// One end of a TLS connection. It touches no socket and never waits: it turns the peer's bytes into text,
/// and text into bytes for the peer, which each call appends to `outgoing`.
class TlsSession {
 public:
  enum class Status { open, ended, failed };

  /// A server's end.
  explicit TlsSession(const TlsContext& context);
  /// A client's end, which accepts only a certificate for `host`. Its first receive(), of nothing, greets.
  TlsSession(const TlsContext& context, const std::string& host);

  /// Only the handshake adds to `outgoing`.
  Status receive(std::string_view incoming, std::string& text, std::string& outgoing);
  /// After the handshake.
  void send(std::string_view text, std::string& outgoing);
  /// Tells the peer that nothing was cut off.
  void end(std::string& outgoing);

  bool is_established() const { return is_established_; }
  /// Why receive() failed.
  const std::string& failure() const { return failure_; }

 private:
  void move_output_to(std::string& outgoing);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  bool is_established_ = false;
  std::string failure_;
};

}  // namespace poolwatch::serving
