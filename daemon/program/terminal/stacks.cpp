#include <fmt/format.h>

#include <boost/json/parse.hpp>

#include "diagnosis/phrases.hpp"
#include "formats/json_reading.hpp"
#include "terminal/each_source.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

using diagnosis::phrase;

std::string describe_group(const StackGroup& group) {
  const bool is_placed = group.site || !group.lane.empty();
  std::string text = text::counted(group.count, "worker");
  if (is_placed) text += " in " + phrase(Place{group.lane, group.site});
  if (group.waits_for) {
    text += ", " + phrase(*group.waits_for);
  } else {
    text += is_placed ? ", running" : ", idle or outside your code";
  }
  for (const Site& frame : group.frames) {
    text += fmt::format("\n  {} {}", frame == group.site ? '>' : ' ', phrase(frame));
  }
  return text + '\n';
}

std::string describe_stacks(const std::string& body) try {
  const Stacks stacks = formats::read_stacks(boost::json::parse(body));
  std::string text;
  for (const std::vector<Place>& cycle : stacks.deadlocks) {
    text += "Deadlock. Each waits for a lock that the next holds:\n";
    for (const Place& member : cycle) text += "    " + phrase(member) + '\n';
  }
  for (const StackGroup& group : stacks.groups) {
    text += (text.empty() ? "" : "\n") + describe_group(group);
  }
  return text.empty() ? "No worker is blocked.\n" : text;
} catch (const std::exception&) {
  throw NoStatus("the stacks are not in poolwatch's form");
}

}  // namespace

int run_stacks(const ShowOptions& options) {
  return show_each_source(options, [](Reporter& reporter, const std::string& source) {
    const std::string body = reporter.stacks(source);
    return Finding{0, body, describe_stacks(body)};
  });
}

}  // namespace poolwatch::terminal
