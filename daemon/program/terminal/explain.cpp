#include "files/explain.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <boost/json/serialize.hpp>

#include "admin/report.hpp"
#include "formats/json_values.hpp"
#include "formats/status_json.hpp"
#include "terminal/descriptions.hpp"
#include "terminal/report_file.hpp"
#include "terminal/reporter.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

using dotnet::files::Account;
using dotnet::files::Spell;

/// On standard error, if that is a terminal. It erases itself.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (percent_ >= 0) std::fputs("\r\033[K", stderr);
  }

  void show(double share_done) {
    constexpr int width = 40;
    const int percent = std::min(static_cast<int>(100 * share_done), 100);
    if (percent == percent_ || !is_on_terminal_) return;
    percent_ = percent;
    fmt::print(stderr, "\rReading [{:{}}] {:3}%", std::string(percent * width / 100, '#'), width, percent);
  }

 private:
  const bool is_on_terminal_ = is_smart_terminal(stderr);
  int percent_ = -1;
};

Account read_account(const ExplainOptions& options) try {
  ProgressBar bar;
  return dotnet::files::explain(options.file,
                                {.symbol_folders = {options.symbols.begin(), options.symbols.end()},
                                 .library_code = {options.library_code},
                                 .on_progress = [&](double share) { bar.show(share); }});
} catch (const dotnet::files::FileError& error) {
  throw NoStatus(fmt::format("cannot explain {}: {}", text::printable(options.file), error.what()));
}

std::string account_json(const Account& account) {
  using formats::array_of;
  using formats::in_ms;
  boost::json::object body = formats::status_json(account.worst);
  body["episodes"] = array_of(account.timeline.episodes, formats::episode_json);
  body["verdicts"] = array_of(account.spells, [](const Spell& spell) {
    return boost::json::object{{"verdict", to_string(spell.verdict)},
                               {"start_ms", in_ms(spell.start)},
                               {"duration_ms", in_ms(spell.end) - in_ms(spell.start)}};
  });
  body["notes"] = array_of(account.notes, text::valid_utf8);
  return text::printable(boost::json::serialize(body)) + '\n';
}

std::string account_text(const Account& account) {
  const Palette palette(stdout);
  std::string text = describe(account.worst.findings.diagnosis, palette);
  const Time start = account.spells.front().start;
  const auto into_file = [&](Time time) {
    const auto seconds = std::chrono::round<std::chrono::seconds>(std::max(time - start, Duration())).count();
    return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  };
  if (account.spells.size() > 1) {
    text += "\nThe verdict, by the time into the file:\n";
    for (const Spell& spell : account.spells) {
      const std::string length =
          spell.end > spell.start ? "for " + text::spoken(spell.end - spell.start) : "at the end";
      text += fmt::format("  {}  {} {}\n", into_file(spell.start),
                          palette.as_verdict(to_string(spell.verdict), spell.verdict), length);
    }
  }
  if (!account.timeline.episodes.empty()) text += "\nEpisodes:\n";
  for (const Episode& episode : account.timeline.episodes)
    text += fmt::format("  {}  {}\n", into_file(episode.start), text::printable(episode.diagnosis.summary));
  if (!account.notes.empty()) text += '\n';
  for (const std::string& note : account.notes) text += text::printable(note) + '\n';
  return text;
}

Report report_of(const Account& account) {
  Report report{.generated = std::chrono::system_clock::now(),
                .source = account.worst.source,
                .stretch = account.timeline};
  const auto& episodes = account.timeline.episodes;
  const auto longest =
      std::ranges::max_element(episodes, {}, [](const Episode& one) { return one.end - one.start; });
  if (longest != episodes.end()) report.story = {.source = report.source, .episode = *longest};
  return report;
}

/// Throws NoStatus, since any other error would exit with the code for a bottleneck.
void write_report(const Account& account, const ExplainOptions& options) try {
  save_report(options.output, serving::report_file(report_of(account)), options.json);
} catch (const std::runtime_error& error) {
  throw NoStatus(error.what());
}

}  // namespace

int run_explain(const ExplainOptions& options) try {
  if (std::error_code missing; std::filesystem::equivalent(options.file, options.output, missing))
    throw std::invalid_argument("-o names the file that is to be explained, and would overwrite it");
  const Account account = read_account(options);
  fmt::print("{}", options.json ? account_json(account) : account_text(account));
  if (!options.output.empty()) write_report(account, options);
  return exit_code_of(account.worst.findings.diagnosis.verdict);
} catch (const NoStatus& error) {
  return report(error);
}

}  // namespace poolwatch::terminal
