#pragma once

#include <ctime>
#include <string>
#include <string_view>

#include "poolwatch/response.hpp"

namespace poolwatch::serving {

inline constexpr std::string_view start_of_every_response = "HTTP/1.1 ";

/// What a response must know of its request and its connection.
struct Framing {
  bool head_only = false;
  bool is_http_1_0 = false;
  bool keep_alive = false;
};

/// Turns responses into bytes that one system call can send. For one thread.
class ResponseWriter {
 public:
  /// The view lasts until the next call.
  std::string_view write(const Response& response, Framing framing);

 private:
  void append_headers(const Response& response, bool has_body);
  std::string_view date();

  std::string bytes_;
  std::string date_;
  std::time_t date_time_ = 0;
};

/// Throws std::invalid_argument if a handler's response cannot be sent, or would forge headers.
void check_sendable(const Response& response);

/// An answer of the server's own: the reason as a line of text, and for 503 a Retry-After.
Response error_response(int status, std::string_view reason);

}  // namespace poolwatch::serving
