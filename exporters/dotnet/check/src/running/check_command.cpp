#include <algorithm>
#include <filesystem>

#include "check/run.hpp"
#include "running/keeper.hpp"
#include "running/signals.hpp"
#include "running/start_port.hpp"
#include "running/watchers.hpp"

namespace poolwatch::dotnet::check {
namespace {

std::vector<std::string> variables_for(const StartPort& port) {
  const std::string ports = "DOTNET_DiagnosticPorts=";
  const std::string shutdown_timeout = "VSTEST_TESTHOST_SHUTDOWN_TIMEOUT=";
  std::string all_ports = ports + port.path().native();
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with(ports) && !variable.starts_with(shutdown_timeout))
      variables.emplace_back(variable);
    if (variable.starts_with(ports) && variable != ports)
      all_ports.append(";").append(variable.substr(ports.size()));
  }
  variables.push_back(all_ports);
  // Otherwise `dotnet test` kills its test host after 100 ms, while that is sending us its last events.
  variables.push_back(shutdown_timeout + "30000");
  return variables;
}

/// `dotnet test`, MSBuild, the compiler and the like. The test host is one of them, but runs the user's code.
bool is_tool_of_sdk(const live::Process& process) {
  if (process.name == "testhost") return false;
  if (process.name == "dotnet") {
    return process.arguments.size() < 2 ||
           (process.arguments[1] != "exec" && !process.arguments[1].ends_with(".exe"));
  }
  for (auto folder = process.entry_assembly(); folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code missing;
    if (folder.parent_path().filename() == "sdk" && exists(folder / "dotnet.dll", missing)) return true;
  }
  return false;
}

}  // namespace

Outcome check_command(const CommandToCheck& command, const LibraryCode& library_code) {
  const Signals signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  StartPort port;
  Watchers watchers(Since::its_start, library_code);
  bool has_seen_sdk = false;
  const auto on_arrival = [&](const StartPort::Arrival& arrival) {
    try {
      const live::Process process = live::Process::with_pid(arrival.pid);
      if (!is_tool_of_sdk(process)) return watchers.start(process, arrival.resume);
      has_seen_sdk = true;
    } catch (const std::runtime_error& error) {
      watchers.add_gap(std::string("a .NET process could not be watched: ") + error.what());
    }
    arrival.resume();
  };

  std::optional<int> exit_code;
  {
    const Keeper keeper({command, variables_for(port), signals.earlier_mask()}, port);
    while (port.serve({signals.descriptor(), keeper.descriptor()}, keeper.pid(), on_arrival) ==
           signals.descriptor()) {
      // The terminal sends its signals to the command too.
      const signalfd_siginfo signal = signals.take();
      if (signal.ssi_code != SI_KERNEL) keeper.signal_command(static_cast<int>(signal.ssi_signo));
    }
    exit_code = keeper.wait_for_exit_code();
  }

  Outcome outcome = watchers.finish();
  outcome.command_exit_code = exit_code.value_or(0);
  if (!exit_code) outcome.gaps.emplace_back("the command's parent, poolwatch-keep, was killed");
  if (outcome.processes == 0 && outcome.gaps.empty()) {
    outcome.gaps.emplace_back(
        has_seen_sdk ? "the command started only tools of the .NET SDK, and no test or program of yours"
                     : "the command started no .NET process. One that runs in a container, without our "
                       "variables or with DOTNET_EnableDiagnostics=0 cannot be seen");
  }
  return outcome;
}

}  // namespace poolwatch::dotnet::check
