#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "access_files.hpp"
#include "http/message.hpp"
#include "http/side_port.hpp"
#include "password_check.hpp"
#include "poolwatch/admin_options.hpp"

namespace poolwatch::serving {

/// Who may use the admin port, as docs/security.md gives it. A reader has a password, if there are users. An
/// operator has the token; or, where nothing at all is configured, is on this machine.
class AccessControl {
 public:
  /// Reads the files. Throws std::invalid_argument, as the two reloads do, which any thread may call.
  explicit AccessControl(const AdminOptions& options);
  void reload_users();
  void reload_token();

  /// Before the port starts.
  void guard(const SidePort& port);

  // For the port's thread.

  /// Calls `serve`, now or later, if the client may read; and otherwise replies.
  void admit_reader(Message request, SidePort::Reply reply, const SidePort::Handler& serve);
  /// For a request that admit_reader() has passed. Throws HttpError.
  void require_operator(const Message& request) const;
  bool needs_token(const Message& request) const;

 private:
  struct Secrets {
    std::shared_ptr<const Users> users;  ///< Null: anybody may read.
    std::string token_digest;            ///< Empty: there is no token.
  };

  Secrets secrets() const;
  bool has_token(const Message& request) const;
  /// Why being on this machine is not enough for this client, or null.
  const char* doubt_about_locality(const Message& request) const;

  const std::string users_file_;
  const std::string token_file_;
  const bool tells_clients_apart_;
  std::string listen_host_;  ///< As it was configured.
  bool is_loopback_ = false;
  std::optional<PasswordCheck> passwords_;

  mutable std::mutex mutex_;
  Secrets secrets_;
};

}  // namespace poolwatch::serving
