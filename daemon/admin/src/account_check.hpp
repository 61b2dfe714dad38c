#pragma once

#include <sys/types.h>

#include <functional>
#include <utility>

#include "http/side_port.hpp"
#include "options/readers.hpp"
#include "side_thread.hpp"

namespace poolwatch::serving {

/// Root and the process's own user can read its memory anyway.
bool is_root_or_self(uid_t user);

/// Checks whether a user of this machine is among the readers. It looks names up anew each time, so a change
/// to a group applies at once, and on a thread of its own, since the lookup may go to a directory server.
class AccountCheck {
 public:
  enum class Result { listed, not_listed, too_many };

  AccountCheck(Readers readers, SidePort::Post to_port)
      : readers_(std::move(readers)), to_port_(std::move(to_port)) {}

  /// For the port's thread, on which it calls `done`, now or later.
  void check(uid_t user, const std::function<void(Result)>& done);

 private:
  const Readers readers_;
  const SidePort::Post to_port_;
  SideThread thread_{"pw-accounts"};
};

}  // namespace poolwatch::serving
