#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <iterator>

#include "live/process.hpp"
#include "terminal/commands.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {

int run_ps() {
  using text::printable;
  const std::vector<dotnet::live::Process> processes = dotnet::live::list_processes();
  // All at once, so that one that hangs delays no other.
  std::vector<std::future<std::string>> versions;
  std::ranges::transform(processes, std::back_inserter(versions), [](const dotnet::live::Process& process) {
    return std::async(std::launch::async, dotnet::live::runtime_version, process);
  });

  std::size_t name_width = 4;
  for (const dotnet::live::Process& process : processes)
    name_width = std::max(name_width, process.name.size());
  const auto print_row = [&](const auto& pid, const auto& name, const auto& version, const auto& user,
                             const auto& command) {
    fmt::print("{:>7}  {:{}}  {:8}  {:8}  {}\n", pid, name, name_width, version, user, command);
  };

  print_row("PID", "NAME", ".NET", "USER", "COMMAND");
  for (std::size_t i = 0; i < processes.size(); ++i) {
    const dotnet::live::Process& process = processes[i];
    try {
      print_row(process.pid, process.name, printable(versions[i].get()), printable(process.user()),
                printable(fmt::format("{}", fmt::join(process.arguments, " "))));
    } catch (const dotnet::live::AttachError& error) {
      fmt::print(stderr, "poolwatch: {}\n", printable(error.what()));
    }
  }
  if (processes.empty()) {
    fmt::print(stderr,
               "poolwatch: no .NET process is running here. Those in other containers show only on the "
               "host, or in a shared process namespace\n");
  }
  return 0;
}

}  // namespace poolwatch::terminal
