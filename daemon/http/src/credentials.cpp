#include "http/credentials.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <new>

#include "http/syntax.hpp"

namespace poolwatch::serving {
namespace {

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
const unsigned char* bytes_in(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::optional<std::string_view> after_scheme(std::string_view scheme, std::string_view authorization) {
  if (!equal_ignoring_case(take_until(' ', authorization), scheme)) return std::nullopt;
  return authorization.substr(std::min(authorization.find_first_not_of(' '), authorization.size()));
}

}  // namespace

std::string basic_authorization(const Login& login) {
  const std::string text = login.user + ':' + login.password;
  std::string encoded((text.size() + 2) / 3 * 4 + 1, '\0');
  encoded.resize(EVP_EncodeBlock(bytes_of(encoded), bytes_in(text), static_cast<int>(text.size())));
  return "Basic " + encoded;
}

std::optional<Login> basic_login(std::string_view authorization) {
  const auto encoded = after_scheme("Basic", authorization);
  if (!encoded) return std::nullopt;
  std::string text(encoded->size(), '\0');
  const int size = EVP_DecodeBlock(bytes_of(text), bytes_in(*encoded), static_cast<int>(encoded->size()));
  const auto padding = std::ranges::count(*encoded, '=');  // OpenSSL decodes it as zeros.
  if (size < padding) return std::nullopt;
  text.resize(size - padding);

  // A zero would end the password early for the C function that hashes it.
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || text.find('\0') != std::string::npos) return std::nullopt;
  return Login{text.substr(0, colon), text.substr(colon + 1)};
}

std::optional<std::string_view> bearer_token(std::string_view authorization) {
  return after_scheme("Bearer", authorization);
}

std::string digest_of(std::string_view secret) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (!SHA256(bytes_in(secret), secret.size(), bytes_of(digest))) throw std::bad_alloc();
  return digest;
}

}  // namespace poolwatch::serving
