#pragma once

#include <string>

namespace poolwatch {

/// Names of PEM files. With a certificate and its key, a port speaks only HTTPS, with TLS 1.2 or newer.
struct TlsOptions {
  std::string cert_file{};  ///< The certificate, then any intermediate ones.
  std::string key_file{};   ///< Without a passphrase.
  /// If set, every client must show a certificate that one of these authorities has signed.
  std::string client_ca_file{};
};

}  // namespace poolwatch
