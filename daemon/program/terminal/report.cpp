#include "admin/report.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "recording/folder.hpp"
#include "recording/source_history.hpp"
#include "terminal/messages.hpp"
#include "terminal/report_file.hpp"
#include "terminal/reporter.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

std::string report_from_folder(const ReportOptions& options, std::optional<std::uint64_t> episode) try {
  if (!std::filesystem::exists(recording::recording_file(options.state_dir))) {
    throw std::runtime_error("it holds no recording. Is it the daemon's --state-dir?");
  }
  const recording::Reader recording(options.state_dir);
  const std::string& source = options.subject.source;
  const auto past = recording::SourceHistory::recorded(
      recording, source.empty() ? std::nullopt : std::optional(source), episode);
  return serving::report_file(past.report(episode, {}));
} catch (const std::exception& error) {
  throw NoStatus(fmt::format("no report from {}: {}", options.state_dir, error.what()));
}

}  // namespace

void save_report(const std::string& path, const std::string& html, bool is_json) {
  const std::string shown = text::printable(path);
  if (!(std::ofstream(path) << html << std::flush)) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", shown, std::strerror(errno)));
  }
  if (is_json) return tell_note("Report saved to " + shown);
  fmt::print("Report saved to {}\n", shown);
}

int run_report(const ReportOptions& options) try {
  if (options.output.empty()) throw std::invalid_argument("name the file to write, as -o report.html");
  if (!options.state_dir.empty() && !options.subject.urls.empty()) {
    throw std::invalid_argument("give --url or --state-dir, not both");
  }
  const std::optional<std::uint64_t> episode = serving::parse_episode_id(options.episode);
  if (!episode && !options.episode.empty()) throw std::invalid_argument("--episode takes an id, such as 12");

  // First, so that a failure does not cost the user an earlier file.
  const std::string html =
      options.state_dir.empty()
          ? open_reporters(options.subject).front()->report(options.subject.source, episode)
          : report_from_folder(options, episode);
  save_report(options.output, html, false);
  return 0;
} catch (const NoStatus& error) {
  return report(error);
}

}  // namespace poolwatch::terminal
