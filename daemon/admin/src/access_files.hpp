#pragma once

#include <functional>
#include <map>
#include <string>

/// Both throw std::invalid_argument, which names the file and the line, and repeats nothing that is in it.
namespace poolwatch::serving {

/// bcrypt hashes, by user name.
using Users = std::map<std::string, std::string, std::less<>>;

/// An htpasswd file. Never empty.
Users read_users(const std::string& file);
std::string read_token(const std::string& file);

}  // namespace poolwatch::serving
