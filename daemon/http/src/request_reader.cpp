#include "http/request_reader.hpp"

#include <fmt/format.h>

#include <boost/beast/http/error.hpp>

#include "http/syntax.hpp"

namespace poolwatch::serving {

namespace beast_http = boost::beast::http;

RequestReader::RequestReader(const PortLimits& limits)
    : max_head_bytes_(limits.max_header_bytes), max_body_bytes_(limits.max_body_bytes) {
  header_limit(static_cast<std::uint32_t>(max_head_bytes_));
  body_limit(max_body_bytes_);
}

RequestReader::Result RequestReader::read(std::string& input) {
  std::string_view rest = input;
  Error error;
  while (!error && !is_done() && !rest.empty()) {
    const bool in_head = !is_header_done();
    const std::size_t used = put(boost::asio::buffer(rest), error);
    rest.remove_prefix(used);
    // Beast applies its limit to each call, which a head that comes in pieces would slip past.
    if (in_head) head_bytes_ += used;
    if (head_bytes_ > max_head_bytes_ || error == beast_http::error::header_limit) {
      return refuse_long_head(rest);
    }
    if (refusal_.status != 0) return Result::refused;
  }

  if (error == beast_http::error::body_limit) {
    return refuse(413, fmt::format("the body is larger than {} bytes", max_body_bytes_));
  }
  if (error && error != beast_http::error::need_more) return refuse(400, error.message());
  // Beast has no limit for a chunk's own header, or for trailers.
  const std::size_t unfinished = rest.size() + (is_header_done() ? 0 : head_bytes_);
  if (!is_done() && unfinished > max_head_bytes_) return refuse_long_head(rest);

  input.erase(0, input.size() - rest.size());
  return is_done() ? Result::complete : Result::needs_more;
}

RequestReader::Result RequestReader::refuse(int status, std::string reason) {
  refusal_ = {status, std::move(reason)};
  return Result::refused;
}

RequestReader::Result RequestReader::refuse_long_head(std::string_view input) {
  if (message_.method().empty() && input.find('\n') >= max_head_bytes_) {
    return refuse(414, fmt::format("the request line is longer than {} bytes", max_head_bytes_));
  }
  return refuse(431, fmt::format("the headers are larger than {} bytes", max_head_bytes_));
}

void RequestReader::on_request_impl(beast_http::verb, Text method, Text target, int version, Error&) {
  message_.set_request_line(method, target);
  message_.is_http_1_0 = version == 10;
}

void RequestReader::on_field_impl(beast_http::field field, Text name, Text value, Error&) {
  if (is_header_done()) return;  // A trailer must not pass for a header.
  message_.add_header(name, value);

  if (field == beast_http::field::host) {
    ++hosts_;
    if (!is_host_and_port(value)) refuse(400, "the Host header is not a host with an optional port");
  } else if (field == beast_http::field::expect && !message_.is_http_1_0) {
    expects_continue_ = equal_ignoring_case(value, "100-continue");
    if (!expects_continue_) refuse(417, "the only expectation known is 100-continue");
  } else if (field == beast_http::field::transfer_encoding) {
    // Beast would take such a body for the next request.
    if (message_.is_http_1_0 || !chunked()) {
      refuse(400, "the length of the body cannot be told");
    } else if (!equal_ignoring_case(value, "chunked")) {
      refuse(501, "the only transfer coding known is chunked");
    }
  }
}

void RequestReader::on_header_impl(Error&) {
  message_.keep_alive = keep_alive();  // Now, since Beast would obey a Connection trailer too.
  if (hosts_ > 1 || (hosts_ == 0 && !message_.is_http_1_0)) refuse(400, "a request needs one Host header");
}

std::size_t RequestReader::on_body_impl(Text body, Error&) {
  message_.body.append(body.data(), body.size());
  return body.size();
}

}  // namespace poolwatch::serving
