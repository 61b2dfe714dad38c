#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace poolwatch::serving {

/// A request as it came off the wire. Its whole head is one string, so that it costs one allocation.
class Message {
 public:
  void set_request_line(std::string_view method, std::string_view target);
  void add_header(std::string_view name, std::string_view value);
  /// Frees the target, the headers and the body.
  void keep_only_method();

  /// Empty until the request line has come.
  std::string_view method() const { return std::string_view(head_).substr(0, method_end_); }
  /// Still percent-encoded, and without the scheme and host of an absolute target.
  std::string_view path() const;
  /// The decoded value of the first parameter of that name.
  std::optional<std::string> query(std::string_view name) const;
  std::optional<std::string_view> header(std::string_view name) const;
  /// Names and values, in the order in which they came.
  std::vector<std::pair<std::string_view, std::string_view>> headers() const;

  std::string body;
  std::string client_address;  ///< Empty if the client left before it could be read.
  bool is_http_1_0 = false;
  bool keep_alive = false;

  // Only a SidePort sets these.
  bool is_over_loopback = false;       ///< Both ends of the connection have loopback addresses.
  std::optional<uid_t> client_user{};  ///< Over loopback, if the port identifies users.

 private:
  std::string_view target() const {
    return std::string_view(head_).substr(method_end_, target_end_ - method_end_);
  }

  std::string head_;  ///< The method, the target, then "name:value\n" for each header.
  std::size_t method_end_ = 0;
  std::size_t target_end_ = 0;
};

}  // namespace poolwatch::serving
