#pragma once

#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "http/message.hpp"
#include "poolwatch/port_limits.hpp"

namespace poolwatch::serving {

/// Reads one request with Beast's parser, and adds the rules of RFC 9112 that Beast leaves to a server.
class RequestReader final : private boost::beast::http::basic_parser<true> {
 public:
  enum class Result { needs_more, complete, refused };

  struct Refusal {
    int status = 0;
    std::string reason;
  };

  explicit RequestReader(const PortLimits& limits);

  /// Removes from `input` what it has understood. The next call must bring the rest again.
  Result read(std::string& input);

  Message& message() { return message_; }
  const Refusal& refusal() const { return refusal_; }
  /// True once, if the client waits for "100 Continue" before it sends the body.
  bool take_continue() { return is_header_done() && std::exchange(expects_continue_, false); }

 private:
  using Error = boost::beast::error_code;
  using Text = boost::beast::string_view;

  Result refuse(int status, std::string reason);
  Result refuse_long_head(std::string_view input);

  void on_request_impl(boost::beast::http::verb, Text method, Text target, int version, Error&) override;
  void on_field_impl(boost::beast::http::field field, Text name, Text value, Error&) override;
  void on_header_impl(Error&) override;
  std::size_t on_body_impl(Text body, Error&) override;
  std::size_t on_chunk_body_impl(std::uint64_t, Text body, Error& error) override {
    return on_body_impl(body, error);
  }
  void on_response_impl(int, Text, int, Error&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(boost::beast::http::field, Text, Text, Error&) override {}
#endif

  Message message_;
  Refusal refusal_;
  std::size_t max_head_bytes_;
  std::size_t max_body_bytes_;
  std::size_t head_bytes_ = 0;
  int hosts_ = 0;
  bool expects_continue_ = false;
};

}  // namespace poolwatch::serving
