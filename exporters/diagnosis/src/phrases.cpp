#include "diagnosis/phrases.hpp"

#include <fmt/format.h>

#include <array>

#include "model/source_info.hpp"
#include "text/text.hpp"

namespace poolwatch::diagnosis {
namespace {

std::string awaited_thing(const WaitsFor& wait) {
  std::string name = wait.name.empty() ? "" : fmt::format("\"{}\"", text::printable(wait.name));
  if (wait.detail == WaitDetail::standard_output) return "standard output, which is full";
  if (wait.detail == WaitDetail::connection_pool) return "a free connection of its pool";
  if (wait.detail == WaitDetail::native_call) return "a native call";
  switch (wait.kind.value_or(WaitKind::other)) {
    case WaitKind::lock: return name.empty() ? "a lock" : "the lock " + name;
    case WaitKind::permit: return name.empty() ? "a semaphore" : name;
    case WaitKind::file: return name.empty() ? "a file" : "the file " + name;
    case WaitKind::task: return name.empty() ? "a task" : name;
    case WaitKind::socket:
      if (wait.peer.empty()) return name.empty() ? "a socket" : name;
      return name.empty() ? text::printable(wait.peer) : name + " at " + text::printable(wait.peer);
    default: return name;
  }
}

}  // namespace

std::string lane_phrase(std::string_view lane) {
  return lane == "default" ? "the default lane" : text::printable(lane);
}

std::string phrase(const Site& site) {
  if (site.file.empty()) return text::printable(site.function);
  return fmt::format("{} ({}:{})", text::printable(site.function), text::printable(site.file), site.line);
}

std::string phrase(const Place& place) {
  if (!place.site) return place.lane.empty() ? "an unknown place" : lane_phrase(place.lane);
  return place.lane.empty() ? phrase(*place.site) : lane_phrase(place.lane) + " at " + phrase(*place.site);
}

std::string phrase(const WaitsFor& wait) {
  const std::string thing = awaited_thing(wait);
  std::string text = thing.empty() ? "waiting" : "waiting for " + thing;
  if (wait.kind == WaitKind::sleep) text = "sleeping";
  if (wait.detail == WaitDetail::parallel_loop) text += " in a Parallel loop";
  if (wait.library_call) text += " inside " + phrase(*wait.library_call);
  if (wait.holder && wait.holder_thread) {
    const HolderThread& thread = *wait.holder_thread;
    return fmt::format("{}{} {}thread {} in {}, which is {}", text,
                       thread.is_probable ? " whose probable holder is" : " held by",
                       thread.is_dedicated ? "dedicated " : "", thread.id, phrase(*wait.holder),
                       thread.waits_for ? phrase(WaitsFor{.kind = thread.waits_for}) : "running");
  }
  if (wait.holder) {
    text += " held by " + phrase(*wait.holder);
    if (!wait.peer.empty() && wait.kind != WaitKind::socket)
      text += ", which waits for " + text::printable(wait.peer);
  }
  return text;
}

}  // namespace poolwatch::diagnosis
