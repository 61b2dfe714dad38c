#include "http/address.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <system_error>

namespace poolwatch::serving {

std::string_view host_of(std::string_view authority) {
  if (authority.starts_with('[')) return authority.substr(1, authority.find(']') - 1);
  return authority.substr(0, authority.find(':'));
}

Address::Address(std::string_view written)
    : text(written), host(host_of(written)), port(written.substr(written.rfind(':') + 1)) {
  std::uint16_t number = 0;
  const char* const end = port.data() + port.size();
  const auto parsed = std::from_chars(port.data(), end, number);
  const bool is_whole = text == host + ':' + port || text == '[' + host + "]:" + port;
  if (host.empty() || !is_whole || parsed.ec != std::errc() || parsed.ptr != end) {
    throw std::invalid_argument(fmt::format(
        "\"{}\" is not an address to listen on; write HOST:PORT, as in 127.0.0.1:8080 or [::1]:8080", text));
  }
}

std::vector<boost::asio::ip::tcp::endpoint> Address::resolve(boost::asio::io_context& context) const {
  using boost::asio::ip::tcp;
  boost::system::error_code error;
  std::vector<tcp::endpoint> endpoints;
  for (const auto& entry :
       tcp::resolver(context).resolve(host, port, tcp::resolver::numeric_service, error)) {
    if (std::ranges::count(endpoints, entry.endpoint()) == 0) endpoints.push_back(entry.endpoint());
  }
  if (error) fail(error);
  return endpoints;
}

void Address::fail(boost::system::error_code error) const {
  throw std::system_error(error, "cannot listen on " + text);
}

}  // namespace poolwatch::serving
