#include "http/client.hpp"

#include <memory>
#include <optional>
#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url/parse.hpp>

namespace poolwatch::program {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

/// One request and its reply, on a strand. Callbacks, not a coroutine: a name lookup cannot be cancelled, so
/// the timer must be able to end the call while that step is still pending.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(asio::io_context& io, HttpCall call, HttpCallback done)
      : call_(std::move(call)), done_(std::move(done)), socket_(asio::make_strand(io)) {}

  void start() {
    asio::post(socket_.get_executor(), [self = shared_from_this()] {
      try {
        self->begin();
      } catch (const boost::system::system_error& error) {
        self->fail(error.what());  // Asio could not start the thread that looks names up.
      }
    });
  }

 private:
  static constexpr std::uint32_t max_header_size = 64 << 10;

  /// A completion handler that takes the next step, unless this one failed or the call is over.
  template <class Step>
  auto then(Step step) {
    return [self = shared_from_this(), step](error_code error, const auto&... results) {
      if (!self->done_) return;
      error ? self->fail(self->describe(error)) : step(results...);
    };
  }

  void begin() {
    const auto url = boost::urls::parse_uri(call_.url);
    if (!url || url->scheme_id() != boost::urls::scheme::http || url->encoded_host().empty() ||
        (url->has_port() && url->port_number() == 0)) {
      return fail("the URL must look like http://host:port/path");
    }
    request_ = "GET " + std::string(url->encoded_path().empty() ? "/" : "") +
               std::string(url->encoded_target()) +
               " HTTP/1.1\r\nHost: " + std::string(url->encoded_host_and_port()) +
               "\r\nUser-Agent: poolwatch\r\nConnection: close\r\n\r\n";

    timer_.expires_after(call_.timeout);
    timer_.async_wait(then([this] {
      const HttpCallTimeout timeout("no complete answer within " + std::to_string(call_.timeout.count()) +
                                    " ms");
      finish(std::make_exception_ptr(timeout), {});
    }));
    connect(url->host_address(), url->has_port() ? url->port_number() : 80);
  }

  void connect(const std::string& host, std::uint16_t port) {
    // Asio looks names up one at a time, and an address should not queue behind a slow name.
    error_code is_a_name;
    const auto address = asio::ip::make_address(host, is_a_name);
    if (!is_a_name) return socket_.async_connect({address, port}, then([this] { send(); }));

    resolver_.async_resolve(host, std::to_string(port), then([this](const auto& endpoints) {
                              asio::async_connect(socket_, endpoints, then([this](const auto&) { send(); }));
                            }));
  }

  void send() {
    asio::async_write(socket_, asio::buffer(request_), then([this](std::size_t) { expect_reply(); }));
  }

  void expect_reply() {
    parser_.emplace();
    parser_->header_limit(max_header_size);
    parser_->body_limit(call_.max_body_size);
    receive();
  }

  // Piece by piece, because http::async_read forgets the body limit when head and body arrive together.
  void receive() {
    if (!parser_->is_done()) {
      return http::async_read_some(socket_, buffer_, *parser_, then([this](std::size_t) { receive(); }));
    }
    auto& reply = parser_->get();
    if (http::to_status_class(reply.result_int()) == http::status_class::informational) return expect_reply();
    finish(nullptr, {.status = static_cast<int>(reply.result_int()), .body = std::move(reply.body())});
  }

  std::string describe(error_code error) const {
    if (error == http::error::body_limit) {
      return "the answer is larger than " + std::to_string(call_.max_body_size) + " bytes";
    }
    if (error == http::error::end_of_stream || error == http::error::partial_message) {
      return "the connection closed before the answer was complete";
    }
    const bool is_parse_error = error.category() == make_error_code(http::error::bad_version).category();
    return is_parse_error ? "the answer is not valid HTTP (" + error.message() + ")" : error.message();
  }

  void fail(const std::string& cause) { finish(std::make_exception_ptr(HttpCallError(cause)), {}); }

  void finish(std::exception_ptr error, HttpReply reply) {
    error_code ignored;
    socket_.close(ignored);
    resolver_.cancel();
    timer_.cancel();
    std::exchange(done_, nullptr)(std::move(error), std::move(reply));
  }

  HttpCall call_;
  HttpCallback done_;  // Empty once the call is over.
  tcp::socket socket_;
  tcp::resolver resolver_{socket_.get_executor()};
  asio::steady_timer timer_{socket_.get_executor()};
  std::string request_;
  boost::beast::flat_buffer buffer_{std::size_t{2} * max_header_size};
  std::optional<http::response_parser<http::string_body>> parser_;
};

}  // namespace

void start_http_get(asio::io_context& io, HttpCall call, HttpCallback done) {
  std::make_shared<Exchange>(io, std::move(call), std::move(done))->start();
}

HttpReply http_get(HttpCall call) {
  std::exception_ptr failure;
  HttpReply result;
  asio::io_context io;
  start_http_get(io, std::move(call), [&](std::exception_ptr error, HttpReply reply) {
    failure = std::move(error);
    result = std::move(reply);
  });
  io.run();
  if (failure) std::rethrow_exception(failure);
  return result;
}

}  // namespace poolwatch::program
