#include "http/response_writer.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/beast/http/status.hpp>
#include <stdexcept>

#include "http/syntax.hpp"

namespace poolwatch::serving {
namespace {

bool is_written_by_server(std::string_view name) {
  constexpr std::array<std::string_view, 4> names{"Connection", "Content-Length", "Date",
                                                  "Transfer-Encoding"};
  return std::ranges::any_of(names, [&](std::string_view own) { return equal_ignoring_case(name, own); });
}

void check_header(std::string_view name, std::string_view value) {
  const auto is_control = [](unsigned char byte) { return (byte < 0x20 && byte != '\t') || byte == 0x7F; };
  if (!is_token(name)) throw std::invalid_argument(fmt::format("\"{}\" cannot name a header", name));
  if (std::ranges::any_of(value, is_control)) {
    throw std::invalid_argument(fmt::format("the header {} holds a control character", name));
  }
}

}  // namespace

std::string_view ResponseWriter::write(const Response& response, Framing framing) {
  constexpr std::size_t most_kept = 65'536;
  if (bytes_.capacity() > most_kept) std::string().swap(bytes_);

  const auto status = static_cast<unsigned>(response.status);
  const auto known = boost::beast::http::int_to_status(status);
  bytes_.assign(start_of_every_response).append(fmt::format_int(status).c_str()).append(" ");
  if (known != boost::beast::http::status::unknown) bytes_.append(boost::beast::http::obsolete_reason(known));
  bytes_.append("\r\nDate: ").append(date());

  const bool has_body = status != 204 && status != 304;
  append_headers(response, has_body);
  if (!framing.keep_alive) {
    bytes_.append("\r\nConnection: close");
  } else if (framing.is_http_1_0) {
    bytes_.append("\r\nConnection: keep-alive");
  }
  bytes_.append("\r\n\r\n");
  if (has_body && !framing.head_only) bytes_.append(response.body);
  return bytes_;
}

void ResponseWriter::append_headers(const Response& response, bool has_body) {
  std::string_view content_type = response.content_type;
  for (const auto& [name, value] : response.headers) {
    if (equal_ignoring_case(name, "Content-Type")) {
      content_type = value;
    } else if (!is_written_by_server(name)) {
      bytes_.append("\r\n").append(name).append(": ").append(value);
    }
  }
  if (!has_body) return;
  bytes_.append("\r\nContent-Type: ")
      .append(content_type.empty() ? "text/plain; charset=utf-8" : content_type);
  bytes_.append("\r\nContent-Length: ").append(fmt::format_int(response.body.size()).c_str());
}

std::string_view ResponseWriter::date() {
  if (const std::time_t now = std::time(nullptr); now != date_time_) {
    date_ = fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(now));
    date_time_ = now;
  }
  return date_;
}

void check_sendable(const Response& response) {
  if (response.status < 200 || response.status > 599) {
    throw std::invalid_argument(fmt::format("the status {} is not from 200 to 599", response.status));
  }
  if (!response.content_type.empty()) check_header("Content-Type", response.content_type);
  for (const auto& [name, value] : response.headers) check_header(name, value);
}

Response error_response(int status, std::string_view reason) {
  Response response{.status = status, .body = std::string(reason) + '\n'};
  if (status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace poolwatch::serving
