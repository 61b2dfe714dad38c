#include "http/reply_reader.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <utility>

namespace poolwatch::program {
namespace {

constexpr std::uint32_t max_header_size = 64 << 10;

}  // namespace

ReplyReader::ReplyReader(std::size_t max_body_size) : max_body_size_(max_body_size) { expect_reply(); }

void ReplyReader::expect_reply() {
  parser_.emplace();
  parser_->header_limit(max_header_size);
  parser_->body_limit(max_body_size_);
}

std::optional<HttpReply> ReplyReader::read(std::string& input) {
  namespace http = boost::beast::http;
  std::string_view rest = input;
  boost::system::error_code error;
  while (!error && !rest.empty() && !parser_->is_done()) {
    const bool was_in_head = !parser_->is_header_done();
    const std::size_t used = parser_->put(boost::asio::buffer(rest), error);
    rest.remove_prefix(used);
    // Beast applies its limit to each call, which a head that comes in pieces would slip past.
    if (was_in_head) head_size_ += used;
    const bool is_interim =
        http::to_status_class(parser_->get().result_int()) == http::status_class::informational;
    if (parser_->is_done() && is_interim) expect_reply();
  }

  if (error == http::error::body_limit) {
    throw HttpCallError(fmt::format("the answer is larger than {} bytes", max_body_size_));
  }
  // It has no limit for a chunk's own header, or for trailers.
  if (head_size_ > max_header_size || (!parser_->is_done() && rest.size() > max_header_size)) {
    error = http::error::header_limit;
  }
  if (error && error != http::error::need_more) {
    throw HttpCallError(fmt::format("the answer is not valid HTTP ({})", error.message()));
  }
  input.erase(0, input.size() - rest.size());
  return parser_->is_done() ? std::optional(take_reply()) : std::nullopt;
}

HttpReply ReplyReader::finish() {
  if (!parser_->is_header_done() || !parser_->need_eof()) {
    throw HttpCallError("the connection closed before the answer was complete");
  }
  return take_reply();
}

HttpReply ReplyReader::take_reply() {
  auto& reply = parser_->get();
  return {.status = static_cast<int>(reply.result_int()), .body = std::move(reply.body())};
}

}  // namespace poolwatch::program
