#pragma once

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cstddef>
#include <optional>
#include <string>

#include "http/client.hpp"

namespace poolwatch::program {

/// Reads one reply with Beast's parser, and skips the interim ones before it.
class ReplyReader {
 public:
  explicit ReplyReader(std::size_t max_body_size);

  /// Removes from `input` what it has understood, and returns the reply once it is whole. The next call must
  /// bring the rest again. Throws HttpCallError.
  std::optional<HttpReply> read(std::string& input);
  /// Instead, when the connection has ended in good order.
  HttpReply finish();

  /// After the reply: whether the connection can take another request.
  bool keeps_connection() const { return parser_->keep_alive(); }

 private:
  void expect_reply();
  HttpReply take_reply();

  std::size_t max_body_size_;
  std::size_t head_size_ = 0;
  std::optional<boost::beast::http::response_parser<boost::beast::http::string_body>> parser_;
};

}  // namespace poolwatch::program
