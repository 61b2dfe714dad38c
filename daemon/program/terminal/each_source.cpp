#include "terminal/each_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <vector>

#include "terminal/messages.hpp"
#include "terminal/palette.hpp"
#include "terminal/wait_notice.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

struct Answers {
  std::vector<std::pair<std::string, Finding>> by_title{};
  std::vector<NoStatus> failures{};
  std::vector<std::string> notes{};
};

Answers ask(Reporter& reporter, const std::string& suffix, const auto& examine) {
  Answers answers;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const NoStatus& failure) {
      answers.failures.push_back(failure);
    }
  };
  attempt([&] {
    answers.notes = reporter.troubled_endings();
    for (const std::string& source : reporter.sources())
      attempt(
          [&] { answers.by_title.emplace_back(text::trimmed(source + suffix), examine(reporter, source)); });
  });
  return answers;
}

Answers ask_all(const Subject& subject, const auto& examine) {
  const bool has_processes = !subject.pids.empty() || !subject.names.empty();
  const WaitNotice notice(has_processes ? "Watching the thread pool" : "Waiting for the daemon");
  const auto reporters = open_reporters(subject);
  std::vector<std::future<Answers>> asked;
  for (const auto& reporter : reporters) {
    const std::string suffix = reporters.size() > 1 ? " at " + reporter->address() : "";
    asked.push_back(std::async(std::launch::async, [&, suffix] { return ask(*reporter, suffix, examine); }));
  }

  Answers all;
  for (auto& pending : asked) {
    const Answers answers = pending.get();
    all.by_title.insert(all.by_title.end(), answers.by_title.begin(), answers.by_title.end());
    all.failures.insert(all.failures.end(), answers.failures.begin(), answers.failures.end());
    all.notes.insert(all.notes.end(), answers.notes.begin(), answers.notes.end());
  }
  return all;
}

}  // namespace

int show_each_source(const ShowOptions& options,
                     const std::function<Finding(Reporter&, const std::string& source)>& examine) try {
  Answers all = ask_all(options.subject, examine);
  for (const std::string& note : all.notes) tell_note(note);
  int exit_code = 0;
  for (const NoStatus& failure : all.failures) exit_code = report(failure);
  const bool has_titles = all.by_title.size() > 1 || exit_code != 0;
  std::ranges::stable_sort(all.by_title, std::greater(),
                           [](const auto& entry) { return entry.second.exit_code; });

  std::string_view gap;
  for (const auto& [title, finding] : all.by_title) {
    exit_code = std::max(exit_code, finding.exit_code);
    if (has_titles && !options.json)
      fmt::print("{}[{}]\n", gap, Palette(stdout).strong(text::printable(title)));
    fmt::print("{}", options.json ? text::printable(finding.json) + '\n' : finding.text);
    gap = "\n";
  }
  return exit_code;
} catch (const NoStatus& error) {
  return report(error);
}

}  // namespace poolwatch::terminal
