#pragma once

#include <string>
#include <vector>

namespace poolwatch::serving {

/// What AdminOptions::readers says. Where it has several entries, the widest counts.
struct Readers {
  enum class Scope { accounts, local, anyone };

  Scope scope = Scope::local;
  std::vector<std::string> users{};
  std::vector<std::string> groups{};
};

// Both throw std::invalid_argument, naming the entry and the choices.

Readers parse_readers(const std::vector<std::string>& entries);
/// The entries of AdminOptions::hosts, each as canonical_host() gives it.
std::vector<std::string> parse_hosts(const std::vector<std::string>& entries);

/// In lower case, and without a port, brackets or a final dot.
std::string canonical_host(const std::string& authority);

}  // namespace poolwatch::serving
