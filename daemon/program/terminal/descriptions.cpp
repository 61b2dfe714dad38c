#include "terminal/descriptions.hpp"

#include <fmt/format.h>

#include "diagnosis/phrases.hpp"
#include "terminal/reporter.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

using diagnosis::phrase;

std::string describe_group(const StackGroup& group, Palette palette) {
  const bool is_placed = group.site || !group.lane.empty();
  std::string text = text::counted(group.count, group.is_dedicated ? "dedicated thread" : "worker");
  if (is_placed) text += " in " + phrase(Place{group.lane, group.site});
  if (group.waits_for) {
    text += ", " + phrase(*group.waits_for);
  } else {
    text += is_placed ? ", running" : ", idle or outside your code";
  }
  if (group.waits_for && group.work == Work::listener) text += ", as a listener";
  for (const Caller& caller : group.callers)
    text += fmt::format("\n  {} called from {}", caller.count, phrase(caller.site));
  for (const Site& frame : group.frames) {
    text += frame == group.site ? "\n  " + palette.strong("> " + phrase(frame)) : "\n    " + phrase(frame);
  }
  return text + '\n';
}

}  // namespace

std::string describe(const Diagnosis& diagnosis, Palette palette) {
  std::string summary = text::printable(diagnosis.summary);
  if (diagnosis.culprit && diagnosis.culprit->site) {
    const std::string site = phrase(*diagnosis.culprit->site);
    if (const std::size_t at = summary.find(site); at != std::string::npos)
      summary.replace(at, site.size(), palette.strong(site));
  }
  return fmt::format("{}\n{}\n{}\n", palette.as_verdict(to_string(diagnosis.verdict), diagnosis.verdict),
                     summary, text::printable(diagnosis.advice));
}

std::string describe(const Stacks& stacks, Palette palette) {
  std::string text;
  for (const std::vector<Place>& cycle : stacks.deadlocks) {
    text += palette.alarming("Deadlock.") + " Each waits for a lock that the next holds:\n";
    for (const Place& member : cycle) text += "    " + phrase(member) + '\n';
  }
  for (const StackGroup& group : stacks.groups) {
    text += (text.empty() ? "" : "\n") + describe_group(group, palette);
  }
  return text.empty() ? "No worker is blocked.\n" : text;
}

int exit_code_of(Verdict verdict) {
  if (verdict == Verdict::unknown) return no_status_code;
  return is_unhealthy(verdict) ? 1 : 0;
}

}  // namespace poolwatch::terminal
