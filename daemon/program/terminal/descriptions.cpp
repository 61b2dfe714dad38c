#include "terminal/descriptions.hpp"

#include <fmt/format.h>

#include "diagnosis/phrases.hpp"
#include "terminal/reporter.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

using diagnosis::phrase;

std::string describe_group(const StackGroup& group) {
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
    text += fmt::format("\n  {} {}", frame == group.site ? '>' : ' ', phrase(frame));
  }
  return text + '\n';
}

}  // namespace

std::string describe(const Diagnosis& diagnosis) {
  return fmt::format("{}\n{}\n{}\n", to_string(diagnosis.verdict), text::printable(diagnosis.summary),
                     text::printable(diagnosis.advice));
}

std::string describe(const Stacks& stacks) {
  std::string text;
  for (const std::vector<Place>& cycle : stacks.deadlocks) {
    text += "Deadlock. Each waits for a lock that the next holds:\n";
    for (const Place& member : cycle) text += "    " + phrase(member) + '\n';
  }
  for (const StackGroup& group : stacks.groups) {
    text += (text.empty() ? "" : "\n") + describe_group(group);
  }
  return text.empty() ? "No worker is blocked.\n" : text;
}

int exit_code_of(Verdict verdict) {
  if (verdict == Verdict::unknown) return no_status_code;
  return is_unhealthy(verdict) ? 1 : 0;
}

}  // namespace poolwatch::terminal
