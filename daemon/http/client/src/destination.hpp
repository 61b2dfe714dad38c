#pragma once

#include <cstdint>
#include <string>

#include "http/client.hpp"
#include "http/tls.hpp"

namespace poolwatch::program {

/// Where a call goes. Calls with equal destinations may share a connection.
struct Destination {
  std::string host;
  std::uint16_t port = 0;
  serving::TlsContext tls;  ///< Null for http.

  friend bool operator==(const Destination&, const Destination&) = default;
};

struct PreparedRequest {
  Destination destination;
  std::string bytes;
};

/// Throws std::invalid_argument for a malformed URL, which it does not repeat, or a bad `ca_file`.
PreparedRequest prepare_request(const HttpCall& call);

}  // namespace poolwatch::program
