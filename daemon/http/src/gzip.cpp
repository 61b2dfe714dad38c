#include "http/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <boost/beast/http/rfc7230.hpp>
#include <memory>
#include <new>

#include "http/syntax.hpp"

namespace poolwatch::serving {
namespace {

/// A shorter body fits one packet as it is.
constexpr std::size_t shortest_compressed = 1024;

/// "gzip;q=0" refuses gzip.
bool has_weight_zero(const boost::beast::http::param_list& parameters) {
  for (const auto& [name, value] : parameters) {
    if (equal_ignoring_case(name, "q")) return value.find_first_not_of("0.") == std::string_view::npos;
  }
  return false;
}

}  // namespace

std::string gzipped(std::string_view text) {
  constexpr int window_with_gzip_header = MAX_WBITS + 16;
  constexpr int default_memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_with_gzip_header, default_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);  // With that much room, one call does it all.
  packed.resize(stream.total_out);
  return packed;
}

bool accepts_gzip(const Message& request) {
  bool accepts_any = false;
  for (const auto& [name, value] : request.headers()) {
    if (!equal_ignoring_case(name, "Accept-Encoding")) continue;
    for (const auto& [coding, parameters] : boost::beast::http::ext_list(value)) {
      if (equal_ignoring_case(coding, "gzip")) return !has_weight_zero(parameters);
      if (coding == "*") accepts_any = !has_weight_zero(parameters);
    }
  }
  return accepts_any;
}

void gzip_if_accepted(bool is_accepted, Response& response) {
  if (response.body.size() < shortest_compressed) return;
  response.headers.emplace_back("Vary", "Accept-Encoding");
  if (!is_accepted) return;
  response.body = gzipped(response.body);
  response.headers.emplace_back("Content-Encoding", "gzip");
}

}  // namespace poolwatch::serving
