#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace poolwatch::serving {

/// What HTTP's Basic scheme carries.
struct Login {
  std::string user;
  std::string password;
};

/// The value of an Authorization header.
std::string basic_authorization(const Login& login);

/// Each is empty unless the Authorization header is of that scheme and well formed.
std::optional<Login> basic_login(std::string_view authorization);
std::optional<std::string_view> bearer_token(std::string_view authorization);

/// SHA-256. Secrets are compared by their digests, so that the time taken tells nothing of them.
std::string digest_of(std::string_view secret);

}  // namespace poolwatch::serving
