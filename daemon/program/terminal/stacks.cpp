#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "diagnosis/phrases.hpp"
#include "terminal/each_source.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

using boost::json::value;
using exporters::phrase;

std::string text_or_empty(const value& text) { return text.is_null() ? "" : std::string(text.as_string()); }

exporters::Site read_site(const value& site) {
  const value& line = site.at("line");
  return {text_or_empty(site.at("function")), text_or_empty(site.at("file")),
          line.is_null() ? 0 : line.to_number<int>()};
}

exporters::Place read_place(const value& place) {
  const value& site = place.at("site");
  return {text_or_empty(place.at("lane")), site.is_null() ? std::nullopt : std::optional(read_site(site))};
}

exporters::WaitsFor read_wait(const value& wait) {
  using enum exporters::WaitKind;
  exporters::WaitsFor read{.name = text_or_empty(wait.at("name")), .peer = text_or_empty(wait.at("peer"))};
  for (const auto kind : {sleep, lock, task, permit, socket, file, other}) {
    if (to_string(kind) == text_or_empty(wait.at("kind"))) read.kind = kind;
  }
  if (!wait.at("holder").is_null()) read.holder = read_place(wait.at("holder"));
  return read;
}

std::string describe_group(const value& group) {
  const exporters::Place place = read_place(group);
  const bool is_placed = place.site || !place.lane.empty();
  const value& wait = group.at("waits_for");
  std::string text = exporters::counted(group.at("count").to_number<int>(), "worker");
  if (is_placed) text += " in " + phrase(place);
  text += wait.is_null() ? (is_placed ? ", running" : ", idle or outside your code")
                         : ", " + phrase(read_wait(wait));
  for (const value& frame : group.at("frames").as_array()) {
    const exporters::Site site = read_site(frame);
    text += fmt::format("\n  {} {}", site == place.site ? '>' : ' ', phrase(site));
  }
  return text + '\n';
}

std::string describe_stacks(const std::string& body) try {
  const value root = boost::json::parse(body);
  std::string text;
  for (const value& cycle : root.at("deadlocks").as_array()) {
    text += "Deadlock. Each waits for a lock that the next holds:\n";
    for (const value& member : cycle.as_array()) text += "    " + phrase(read_place(member)) + '\n';
  }
  for (const value& group : root.at("groups").as_array())
    text += (text.empty() ? "" : "\n") + describe_group(group);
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
