#include "check/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "check/allow_list.hpp"
#include "check/report.hpp"
#include "check/run.hpp"
#include "proc/proc.hpp"
#include "terminal/messages.hpp"
#include "terminal/watch.hpp"
#include "text/text.hpp"

namespace poolwatch::check {
namespace {

namespace fs = std::filesystem;
using dotnet::check::AllowList;
using dotnet::check::Outcome;
using terminal::tell_error;
using terminal::tell_note;

constexpr int has_findings = 1;
constexpr int is_incomplete = 3;

void require_one_subject(const CommandOptions& options) {
  const bool has_processes = !options.pids.empty() || !options.names.empty();
  if (has_processes == !options.command.empty()) {
    throw std::invalid_argument(
        "give either a command, as in `poolwatch check -- dotnet test --no-build`, or -p or -n with "
        "--duration");
  }
  if (has_processes && options.duration.empty())
    throw std::invalid_argument("-p and -n need --duration, such as 60s");
  if (!has_processes && !options.duration.empty())
    throw std::invalid_argument("--duration goes with -p or -n. A command is watched until it ends");
}

/// So that a long run does not end in a mistyped path.
void require_writable(const std::string& flag, const fs::path& file) {
  if (file.empty()) return;
  std::error_code missing;
  const fs::path place = exists(file, missing) ? file : absolute(file).parent_path() / "";
  const bool is_folder = is_directory(file, missing);
  if (is_folder || access(place.c_str(), W_OK) != 0) {
    throw std::invalid_argument(fmt::format("{}: cannot write {}: {}", flag, text::printable(file.native()),
                                            std::generic_category().message(is_folder ? EISDIR : errno)));
  }
}

AllowList read_allow_list(const CommandOptions& options) {
  if (!options.allow.empty() && !options.write_allow.empty() && options.allow != options.write_allow)
    throw std::invalid_argument("--write-allow reads the file that it writes. Leave out --allow");
  const bool is_written = !options.write_allow.empty();
  const std::string& file = is_written ? options.write_allow : options.allow;
  if (std::error_code missing; file.empty() || (is_written && !fs::exists(file, missing))) return AllowList();
  const auto content = proc::read_file(file);
  if (!content) {
    throw std::invalid_argument(fmt::format(
        "{} is not a readable file of at most 8 MiB. --write-allow makes one", text::printable(file)));
  }
  try {
    return AllowList(*content);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(text::printable(file) + ':' + error.what());
  }
}

Outcome watch(const CommandOptions& options) try {
  const LibraryCode library_code{options.library_code};
  if (!options.command.empty())
    return dotnet::check::check_command({options.command, options.json}, library_code);
  return dotnet::check::check_processes(options.pids, options.names,
                                        terminal::parse_watch_duration(options.duration), library_code);
} catch (const std::system_error& error) {
  return {.gaps = {error.what()}};
}

void tell_mismatches(const std::string& file, const std::vector<AllowList::Mismatch>& mismatches,
                     bool is_whole) {
  for (const auto& [line, entry, accepted, found] : mismatches) {
    const std::string subject = fmt::format("{}:{}: \"{}\"", file, line, entry);
    const std::string counts =
        fmt::format("{} accepts {}, but occurs in {}", subject, text::counted(accepted, "line"), found);
    if (found > accepted) {
      tell_note(counts + ". It cannot tell which are new, so all are reported");
    } else if (is_whole) {
      tell_note(found == 0 ? subject + " no longer occurs, and can be removed"
                           : counts + ", and can be lowered");
    }
  }
}

/// Tells why if it fails.
bool save(const std::string& file, const std::string& content) {
  if (std::ofstream(file) << content << std::flush) return true;
  tell_error(fmt::format("cannot write {}: {}", file, std::generic_category().message(errno)));
  return false;
}

}  // namespace

int run_check(const CommandOptions& options) {
  require_one_subject(options);
  require_writable("--sarif", options.sarif);
  require_writable("--write-allow", options.write_allow);
  AllowList allow_list = read_allow_list(options);
  Report report{.repository = Repository(fs::current_path())};

  const Outcome outcome = watch(options);
  report.findings = outcome.findings.worst_first();
  report.processes = outcome.processes;
  report.gaps = outcome.gaps;

  // Only a whole run shows that a call no longer blocks.
  const bool is_whole = outcome.gaps.empty() && outcome.command_exit_code == 0;
  bool has_saved = true;
  if (!options.write_allow.empty() && is_whole) {
    const std::string content = allow_list.rewritten_for(report.findings);
    has_saved = save(options.write_allow, content);
    if (has_saved) allow_list = AllowList(content);
  } else if (!options.write_allow.empty()) {
    tell_error(options.write_allow +
               " is not written, since the command failed or the evidence is incomplete");
  } else {
    tell_mismatches(options.allow, allow_list.mismatches(report.findings), is_whole);
  }
  const std::size_t found = report.findings.size();
  report.findings = allow_list.not_allowed(std::move(report.findings));
  report.allowed = found - report.findings.size();

  for (const std::string& gap : report.gaps) tell_error(gap);
  if (outcome.command_exit_code != 0)
    tell_error(fmt::format("the command exited with {}", outcome.command_exit_code));
  if (!options.sarif.empty()) has_saved &= save(options.sarif, as_sarif(report));
  fmt::print("{}", options.json ? as_json(report) : as_text(report));
  if (!report.findings.empty()) return has_findings;
  return report.gaps.empty() && has_saved ? outcome.command_exit_code : is_incomplete;
}

}  // namespace poolwatch::check
