#pragma once

#include <chrono>
#include <cstddef>

namespace poolwatch {

/// What one port allows its clients.
struct PortLimits {
  /// 0: on the work port, what the descriptor limit allows, less what the admin port and the pool need; on
  /// the admin port, 64.
  int max_connections = 0;
  std::size_t max_header_bytes = 32'768;  ///< The request line and all headers.
  std::size_t max_body_bytes = 1'048'576;
  /// From the first byte of a request to its last.
  std::chrono::milliseconds read_timeout = std::chrono::seconds(10);
  /// For the client to take a whole response.
  std::chrono::milliseconds write_timeout = std::chrono::seconds(10);
  /// For a connection with no request under way.
  std::chrono::milliseconds keep_alive_timeout = std::chrono::seconds(120);
};

}  // namespace poolwatch
