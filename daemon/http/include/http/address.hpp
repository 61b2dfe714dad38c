#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::serving {

/// Where to listen, as the user wrote it.
struct Address {
  /// From "HOST:PORT". Throws std::invalid_argument.
  explicit Address(std::string_view written);

  /// Never empty, and with no repeats. Throws std::system_error.
  std::vector<boost::asio::ip::tcp::endpoint> resolve(boost::asio::io_context& context) const;
  [[noreturn]] void fail(boost::system::error_code error) const;

  std::string text;
  std::string host;
  std::string port;
};

/// "::1" for "[::1]:80", and "localhost" for "localhost".
std::string_view host_of(std::string_view authority);

}  // namespace poolwatch::serving
