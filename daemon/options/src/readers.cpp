#include "options/readers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "http/address.hpp"
#include "http/syntax.hpp"
#include "text/text.hpp"

namespace poolwatch::serving {

Readers parse_readers(const std::vector<std::string>& entries) {
  if (entries.empty()) return {};
  Readers readers{.scope = Readers::Scope::accounts};
  for (const std::string& entry : entries) {
    std::string_view rest = entry;
    const std::string kind = text::normalized(take_until(':', rest));
    const std::string name = text::trimmed(rest);
    if (kind == "anyone" && name.empty()) {
      readers.scope = Readers::Scope::anyone;
    } else if (kind == "local" && name.empty()) {
      readers.scope = std::max(readers.scope, Readers::Scope::local);
    } else if (kind == "user" && !name.empty()) {
      readers.users.push_back(name);
    } else if (kind == "group" && !name.empty()) {
      readers.groups.push_back(name);
    } else {
      throw std::invalid_argument(
          fmt::format("\"{}\" is not a reader; choose from local, user:NAME, group:NAME and anyone",
                      text::printable(entry)));
    }
  }
  return readers;
}

std::vector<std::string> parse_hosts(const std::vector<std::string>& entries) {
  std::vector<std::string> hosts;
  for (const std::string& entry : entries) {
    hosts.push_back(canonical_host(entry));
    if (hosts.back().empty() || !is_host_and_port(entry) || entry.find('*') != std::string::npos) {
      throw std::invalid_argument(
          fmt::format("\"{}\" is not a host name; write it in full and with no scheme, as ops.example.com",
                      text::printable(entry)));
    }
  }
  return hosts;
}

std::string canonical_host(const std::string& authority) {
  std::string host = text::normalized(host_of(authority));
  if (host.ends_with('.')) host.pop_back();
  return host;
}

}  // namespace poolwatch::serving
