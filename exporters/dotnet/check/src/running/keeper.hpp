#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "check/run.hpp"
#include "proc/descriptor.hpp"
#include "running/start_port.hpp"

namespace poolwatch::dotnet::check {

/// A process of ours that is the command's parent, and lives for as long as anything that the command
/// started.
///
/// Whatever the command leaves behind, such as a build server, has our port in its variables, and a runtime
/// that it starts waits until somebody resumes it there. So once we have gone, even by SIGKILL, the keeper
/// serves the port and resumes each runtime at once. It adopts every orphan of the command's, and so knows
/// when nobody is left who could need the port. Then it removes the port, and ends.
class Keeper {
 public:
  struct Launch {
    CommandToCheck command{};
    std::vector<std::string> variables{};  ///< As "NAME=value".
    sigset_t signal_mask{};
  };

  /// Forks, so there must be no other thread yet. Throws std::system_error if the command cannot be started.
  Keeper(const Launch& launch, StartPort& port);

  int pid() const { return pid_; }
  /// It can be read once the command has ended.
  int descriptor() const { return line_.number(); }
  /// As a shell gives it. Nothing if the keeper was killed.
  std::optional<int> wait_for_exit_code() const;

  void signal_command(int number) const;

 private:
  proc::Descriptor fork_keeper(const Launch& launch, StartPort& port);

  int pid_ = 0;
  proc::Descriptor line_;
};

}  // namespace poolwatch::dotnet::check
