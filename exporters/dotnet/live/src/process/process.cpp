#include "live/process.hpp"

#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "proc/proc.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::live {
namespace {

bool has_ended(const proc::TaskStat& stat) { return stat.state == 'Z' || stat.state == 'X'; }

bool is_assembly(std::string_view path) { return text::normalized(path).ends_with(".dll"); }

std::string program_name(const std::filesystem::path& path) {
  return is_assembly(path.native()) ? path.stem() : path.filename();
}

/// The Shop.dll of `dotnet [exec] [OPTION VALUE]... Shop.dll`; nothing for `dotnet build` or `./Shop`.
std::optional<std::string> hosted_assembly(const std::vector<std::string>& arguments) {
  if (arguments.empty() || program_name(arguments.front()) != "dotnet") return std::nullopt;
  std::size_t at = arguments.size() > 1 && arguments[1] == "exec" ? 2 : 1;
  while (at < arguments.size() && arguments[at].starts_with("--")) at += 2;
  return at < arguments.size() && is_assembly(arguments[at]) ? std::optional(arguments[at]) : std::nullopt;
}

}  // namespace

Process Process::with_pid(int pid) {
  const auto stat = proc::read_stat(proc::proc_folder(pid));
  if (!stat || has_ended(*stat)) {
    throw AttachError(
        fmt::format("there is no process {} here. `poolwatch ps` lists the .NET processes; for one in "
                    "another container, run "
                    "poolwatch on the host, or share that container's process namespace",
                    pid));
  }
  const auto group =
      proc::numbers_after(proc::read_file(proc::proc_folder(pid) / "status").value_or(""), "Tgid:");
  if (!group.empty() && group.front() != pid) {
    throw AttachError(fmt::format("{} is a thread. Give the pid of its process, {}", pid, group.front()));
  }

  Process process{.pid = pid, .start_ticks = stat->start_ticks, .name = stat->name};
  const std::string command = proc::read_file(proc::proc_folder(pid) / "cmdline").value_or("");
  for (const std::string_view argument : text::split(command, '\0')) {
    if (!argument.empty()) process.arguments.emplace_back(argument);
  }
  if (!process.arguments.empty()) {
    process.name = program_name(hosted_assembly(process.arguments).value_or(process.arguments.front()));
  }
  process.name = text::printable(process.name);
  return process;
}

bool Process::has_name(std::string_view wanted) const {
  const auto is = [word = text::normalized(wanted)](const std::string& candidate) {
    const std::string own = text::normalized(candidate);
    return word == own || word == own + ".dll";
  };
  return is(name) || (!arguments.empty() && is(program_name(arguments.front())));
}

bool Process::is_alive() const {
  const auto stat = proc::read_stat(proc::proc_folder(pid));
  return stat && stat->start_ticks == start_ticks && !has_ended(*stat);
}

std::int64_t Process::user_id() const {
  const auto ids =
      proc::numbers_after(proc::read_file(proc::proc_folder(pid) / "status").value_or(""), "Uid:");
  return ids.empty() ? -1 : ids.back();
}

std::string Process::user() const {
  const std::int64_t id = user_id();
  if (id < 0) return "?";
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts;
  getpwuid_r(static_cast<uid_t>(id), &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(id);
}

std::string Process::title() const { return fmt::format("{} (pid {})", name, pid); }

std::filesystem::path Process::entry_assembly() const {
  if (const auto assembly = hosted_assembly(arguments)) return *assembly;
  std::error_code hidden;
  std::filesystem::path program = read_symlink(proc::proc_folder(pid) / "exe", hidden);
  return hidden ? std::filesystem::path() : program += ".dll";
}

int major_of(std::string_view version) {
  int major = 0;
  std::from_chars(version.begin(), version.end(), major);
  return major;
}

}  // namespace poolwatch::dotnet::live
