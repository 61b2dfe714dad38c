#pragma once

#include <string>
#include <vector>

#include "http/message.hpp"

/// What a request shows of where it comes from. Any client can write any header, so a header only ever counts
/// against the request that carries it.
namespace poolwatch::serving {

/// By its headers, or by HTTP/1.0, which is the only sign that nginx leaves by default.
bool came_through_a_proxy(const Message& request);

/// It came over loopback, and any proxy that shows in its headers says that its own client did too.
bool is_from_this_machine(const Message& request);

/// By Accept-Language or Sec-Fetch-Site, which a page's script cannot remove and a scraper does not send.
bool is_from_a_browser(const Message& request);
bool is_from_another_site(const Message& request);
/// The page is another site's, or a proxy has rewritten Host.
bool has_foreign_origin(const Message& request);

/// The hosts under which the port may be asked. A web page whose own name has been pointed at this machine
/// (DNS rebinding) is of the port's origin for the browser, and only the name in its requests gives it away.
class OwnHosts {
 public:
  enum class Addresses { loopback, any };

  /// Beside localhost and the names under it. Throws std::invalid_argument.
  OwnHosts(const std::vector<std::string>& names, const std::string& listen, Addresses addresses);

  /// Checks Host and X-Forwarded-Host. A request with neither is not a browser's, and passes.
  bool are_addressed_by(const Message& request) const;

 private:
  bool contain(const std::string& authority) const;

  std::vector<std::string> names_;
  Addresses addresses_;
};

}  // namespace poolwatch::serving
