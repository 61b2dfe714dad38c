#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace boost::asio {
class io_context;
}

namespace poolwatch::program {

struct HttpCall {
  std::string url{};  ///< As http[s]://[user:password@]host[:port][/path][?query].
  /// For the whole call, from looking up the name to the last byte.
  std::chrono::milliseconds timeout = std::chrono::seconds(5);
  std::size_t max_body_size = std::size_t{16} << 20;
  /// The authorities that may vouch for an https host, in PEM; read once a process. Empty: the system's.
  std::string ca_file{};
};

struct HttpReply {
  int status = 0;
  std::string body{};
};

/// The call got no complete reply. what() gives the cause, without the URL.
class HttpCallError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class HttpCallTimeout : public HttpCallError {
 public:
  using HttpCallError::HttpCallError;
};

/// Gets an HttpCallError, or null and a reply of any status.
using HttpCallback = std::function<void(std::exception_ptr, HttpReply)>;

/// Sends GET and follows no redirect. Calls `done` once, on the thread that runs `io`; only one may.
/// The connection is kept for the next call on the same `io`, which does not keep run() from returning.
void start_http_get(boost::asio::io_context& io, HttpCall call, HttpCallback done);

/// The same on the calling thread. Throws HttpCallError.
HttpReply http_get(HttpCall call);

/// The URL as a message may show it, however malformed it is: a password becomes "xxxxx".
std::string without_password(std::string_view url);

}  // namespace poolwatch::program
