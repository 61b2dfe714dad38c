#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "access_files.hpp"
#include "account_check.hpp"
#include "http/message.hpp"
#include "http/side_port.hpp"
#include "options/readers.hpp"
#include "password_check.hpp"
#include "poolwatch/admin_options.hpp"
#include "request_origin.hpp"

namespace poolwatch::serving {

/// Who may use the admin port, as docs/security.md gives it. A reader has the token, or a login if one is
/// configured, or else is among AdminOptions::readers. An operator has the token; or, where there is neither
/// a token nor a login, is on this machine.
class AccessControl {
 public:
  /// Reads the files. Throws std::invalid_argument, as the two reloads do, which any thread may call.
  explicit AccessControl(const AdminOptions& options);
  void reload_users();
  void reload_token();

  /// Before the port starts.
  void guard(SidePort& port);

  // For the port's thread.

  /// Calls `serve`, now or later, if the client may read; and otherwise replies.
  void admit_reader(Message request, SidePort::Reply reply, const SidePort::Handler& serve);
  /// For a request that admit_reader() has passed. Throws HttpError.
  void require_operator(const Message& request) const;
  bool needs_token(const Message& request) const;

 private:
  struct Secrets {
    std::shared_ptr<const Users> users;  ///< Null without a file of users.
    std::string token_digest;            ///< Empty: there is no token.
  };

  /// Whether it is a scrape that needs no reader, where no login is configured.
  bool is_open_scrape(const Message& request) const;
  Response refusal(const Message& request, std::string_view reason) const;
  void admit_by_password(const Message& request, const SidePort::Reply& reply,
                         const SidePort::Handler& serve);
  void admit_by_account(const Message& request, const SidePort::Reply& reply, const SidePort::Handler& serve);

  Secrets secrets() const;
  bool has_token(const Message& request) const;
  /// Why being on this machine is not enough for this client, or null.
  const char* doubt_about_locality(const Message& request) const;

  const std::string users_file_;
  const std::string token_file_;
  const bool has_login_;  ///< There are users, or client certificates.
  const Readers readers_;
  const OwnHosts reading_hosts_;
  const OwnHosts changing_hosts_;  ///< Under which a change needs no token.
  bool is_loopback_ = false;
  std::optional<PasswordCheck> passwords_;
  std::optional<AccountCheck> accounts_;

  mutable std::mutex mutex_;
  Secrets secrets_;
};

}  // namespace poolwatch::serving
