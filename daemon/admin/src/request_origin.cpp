#include "request_origin.hpp"

#include <algorithm>
#include <array>
#include <boost/asio/ip/address.hpp>
#include <optional>

#include "http/syntax.hpp"
#include "options/readers.hpp"
#include "text/text.hpp"

namespace poolwatch::serving {
namespace {

namespace ip = boost::asio::ip;

/// The comma-separated items of every header with one of these names.
std::vector<std::string> items_of(const Message& request, std::initializer_list<std::string_view> names) {
  std::vector<std::string> items;
  for (const auto& header : request.headers()) {
    const auto is_this = [&](std::string_view name) { return equal_ignoring_case(name, header.first); };
    if (std::ranges::none_of(names, is_this)) continue;
    for (const std::string_view item : text::split(header.second, ',')) items.push_back(text::trimmed(item));
  }
  return items;
}

/// An IPv4-mapped address comes back as plain IPv4.
std::optional<ip::address> parse_address(const std::string& text) {
  boost::system::error_code error;
  const ip::address address = ip::make_address(text, error);
  if (error) return std::nullopt;
  if (address.is_v6() && address.to_v6().is_v4_mapped())
    return ip::make_address_v4(ip::v4_mapped, address.to_v6());
  return address;
}

bool is_loopback_address(const std::string& text) {
  const auto address = parse_address(text);
  return address && address->is_loopback();
}

bool has_proxy_header(const Message& request) {
  constexpr std::array signs{"Forwarded",         "Via",      "X-Forwarded-For", "X-Forwarded-Host",
                             "X-Forwarded-Proto", "X-Real-IP"};
  return std::ranges::any_of(signs, [&](const char* name) { return request.header(name).has_value(); });
}

}  // namespace

bool came_through_a_proxy(const Message& request) { return request.is_http_1_0 || has_proxy_header(request); }

bool is_from_this_machine(const Message& request) {
  if (!request.is_over_loopback) return false;
  if (!has_proxy_header(request)) return true;
  // A proxy passes on the headers that it does not write itself. So if it wrote Forwarded, which is not
  // parsed here, the other two may be its client's invention.
  if (request.header("Forwarded")) return false;
  const std::vector<std::string> clients = items_of(request, {"X-Forwarded-For", "X-Real-IP"});
  return !clients.empty() && std::ranges::all_of(clients, is_loopback_address);
}

bool is_from_a_browser(const Message& request) {
  return request.header("Accept-Language") || request.header("Sec-Fetch-Site");
}

bool is_from_another_site(const Message& request) {
  // Browsers send this one only to secure origins and loopback.
  const std::string_view site = request.header("Sec-Fetch-Site").value_or("none");
  return site != "same-origin" && site != "none";
}

bool has_foreign_origin(const Message& request) {
  const auto origin = request.header("Origin");
  if (!origin) return false;
  const std::size_t scheme_end = origin->find("://");
  return scheme_end == std::string_view::npos ||
         !equal_ignoring_case(origin->substr(scheme_end + 3), request.header("Host").value_or(""));
}

OwnHosts::OwnHosts(const std::vector<std::string>& names, const std::string& listen, Addresses addresses)
    : names_(parse_hosts(names)), addresses_(addresses) {
  names_.push_back(canonical_host(listen));
}

bool OwnHosts::are_addressed_by(const Message& request) const {
  const auto host = request.header("Host");
  return (!host || contain(std::string(*host))) &&
         std::ranges::all_of(items_of(request, {"X-Forwarded-Host"}),
                             [this](const std::string& item) { return contain(item); });
}

bool OwnHosts::contain(const std::string& authority) const {
  const std::string host = canonical_host(authority);
  if (host == "localhost" || host.ends_with(".localhost") || std::ranges::count(names_, host) > 0)
    return true;
  const auto address = parse_address(host);
  return address && (addresses_ == Addresses::any || address->is_loopback());
}

}  // namespace poolwatch::serving
