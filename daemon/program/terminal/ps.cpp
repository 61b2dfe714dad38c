#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <future>
#include <iterator>

#include "formats/json_values.hpp"
#include "live/process.hpp"
#include "terminal/commands.hpp"
#include "terminal/messages.hpp"
#include "terminal/palette.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

struct Attachable {
  dotnet::live::Process process;
  std::string runtime;
};

/// Tells why each of the others cannot be attached to.
std::vector<Attachable> attachable_among(const std::vector<dotnet::live::Process>& processes) {
  // All at once, so that one that hangs delays no other.
  std::vector<std::future<std::string>> versions;
  std::ranges::transform(processes, std::back_inserter(versions), [](const dotnet::live::Process& process) {
    return std::async(std::launch::async, dotnet::live::runtime_version, process);
  });
  std::vector<Attachable> found;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    try {
      std::string runtime = versions[i].get();
      found.push_back({processes[i], std::move(runtime)});
    } catch (const dotnet::live::AttachError& error) {
      tell_error(error.what());
    }
  }
  return found;
}

std::string process_table(const std::vector<Attachable>& found) {
  using text::printable;
  std::size_t name_width = 4;
  for (const Attachable& one : found) name_width = std::max(name_width, one.process.name.size());
  const auto row = [&](const auto& pid, const auto& name, const auto& version, const auto& user,
                       const auto& command) {
    return fmt::format("{:>7}  {:{}}  {:8}  {:8}  {}", pid, name, name_width, version, user, command);
  };

  std::string table = Palette(stdout).strong(row("PID", "NAME", ".NET", "USER", "COMMAND")) + '\n';
  for (const auto& [process, runtime] : found) {
    table += row(process.pid, process.name, printable(runtime), printable(process.user()),
                 printable(fmt::format("{}", fmt::join(process.arguments, " "))));
    table += '\n';
  }
  return table;
}

std::string processes_json(const std::vector<Attachable>& found) {
  using formats::array_of;
  using text::valid_utf8;
  const auto process_json = [](const Attachable& one) {
    return boost::json::object{{"pid", one.process.pid},
                               {"name", valid_utf8(one.process.name)},
                               {"runtime", valid_utf8(one.runtime)},
                               {"user", valid_utf8(one.process.user())},
                               {"command", array_of(one.process.arguments, valid_utf8)}};
  };
  const boost::json::object body{{"processes", array_of(found, process_json)}};
  return text::printable(boost::json::serialize(body)) + '\n';
}

}  // namespace

int run_ps(bool as_json) {
  const std::vector<dotnet::live::Process> processes = dotnet::live::list_processes();
  const std::vector<Attachable> found = attachable_among(processes);
  fmt::print("{}", as_json ? processes_json(found) : process_table(found));
  if (processes.empty()) {
    tell_note(
        "no .NET process is running here. Those in other containers show only on the host, or in a shared "
        "process namespace");
  }
  return 0;
}

}  // namespace poolwatch::terminal
