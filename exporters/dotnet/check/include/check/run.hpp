#pragma once

#include <string>
#include <vector>

#include "check/findings.hpp"
#include "model/library_code.hpp"

/// The two ways to run a check. Each takes over signals for good, and must be called before the program has
/// any other thread.
namespace poolwatch::dotnet::check {

struct Outcome {
  Findings findings{};
  int processes = 0;  ///< That were watched.
  /// Why a blocking call may have been missed. Each is a sentence, without its full stop.
  std::vector<std::string> gaps{};
  int command_exit_code = 0;  ///< As a shell gives it.

  void add(const Outcome& other);
};

struct CommandToCheck {
  std::vector<std::string> arguments{};
  bool prints_to_standard_error = false;  ///< In place of our standard output.
};

/// Runs it, and watches each .NET process that it starts, other than the SDK's own. Signals that ask us to
/// end go to the command. Throws std::system_error if it cannot be started.
Outcome check_command(const CommandToCheck& command, const LibraryCode& library_code);

/// Watches running processes for that long, or until they have ended or a signal asks us to.
Outcome check_processes(const std::vector<int>& pids, const std::vector<std::string>& names,
                        Duration duration, const LibraryCode& library_code);

}  // namespace poolwatch::dotnet::check
