#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace poolwatch {

struct Response {
  int status = 200;  ///< 200 to 599.
  std::string body{};
  std::string content_type{};  ///< Empty: plain text in UTF-8.
  /// Further headers. The server writes Date, Content-Length and Connection itself.
  std::vector<std::pair<std::string, std::string>> headers{};
};

/// Thrown by a handler to answer with this status, and the message as the body. Any other exception gives 500
/// and a log line.
class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const noexcept { return status_; }

 private:
  int status_;
};

}  // namespace poolwatch
