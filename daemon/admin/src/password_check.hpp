#pragma once

#include <functional>
#include <map>
#include <string>

#include "access_files.hpp"
#include "http/credentials.hpp"
#include "http/side_port.hpp"
#include "side_thread.hpp"

namespace poolwatch::serving {

/// Checks passwords against bcrypt hashes. That is slow by design, so it has a thread of its own, and a
/// password that was right once is known at once from then on. For the port's thread.
class PasswordCheck {
 public:
  enum class Result { right, wrong, too_many };

  /// It must live as long as the port's thread does.
  explicit PasswordCheck(SidePort::Post to_port) : to_port_(std::move(to_port)) {}

  /// Calls `done` on the port's thread, now or later.
  void check(const Users& users, const Login& login, const std::string& client_address,
             const std::function<void(Result)>& done);

 private:
  SidePort::Post to_port_;
  /// By user: the digest of the hash with the right password, which a new hash therefore outdates.
  std::map<std::string, std::string> proven_;
  SideThread thread_{"pw-passwords"};
};

}  // namespace poolwatch::serving
