#include "password_check.hpp"

#include <crypt.h>

#include <memory>

namespace poolwatch::serving {
namespace {

bool has_hash(const std::string& password, const std::string& hash) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* const computed = ::crypt_rn(password.c_str(), hash.c_str(), scratch.get(), sizeof *scratch);
  return computed != nullptr && digest_of(computed) == digest_of(hash);
}

}  // namespace

void PasswordCheck::check(const Users& users, const Login& login, const std::string& client_address,
                          const std::function<void(Result)>& done) {
  const auto user = users.find(login.user);
  const bool is_known = user != users.end();
  // An unknown name takes as long as a known one.
  const std::string& hash = is_known ? user->second : users.begin()->second;
  const std::string proof = digest_of(hash + login.password);
  const auto proven = proven_.find(login.user);
  if (is_known && proven != proven_.end() && proven->second == proof) return done(Result::right);

  const auto on_right = [this, name = login.user, proof, done] {
    proven_[name] = proof;
    done(Result::right);
  };
  const auto run = [to_port = to_port_, password = login.password, hash, is_known, on_right, done] {
    if (has_hash(password, hash) && is_known) return to_port(on_right);
    to_port([done] { done(Result::wrong); });
  };
  // Invented names share one turn, or a flood of them would have most turns.
  const std::string asker = client_address + ' ' + (is_known ? login.user : "");
  thread_.post(asker, {run, [done] { done(Result::too_many); }});
}

}  // namespace poolwatch::serving
