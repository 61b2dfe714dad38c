#include "backlog.hpp"

#include <algorithm>
#include <iterator>

#include "diagnosis/episodes.hpp"
#include "diagnosis/history.hpp"

namespace poolwatch::recording {
namespace {

constexpr std::size_t most_waiting_points = diagnosis::History::length / std::chrono::seconds(1);
constexpr std::size_t most_waiting_changes = 200;
/// Processes may come and go under new names for as long as the disk fails. `attach` watches up to 256 at
/// once, and all of those may wait for one write.
constexpr std::size_t most_waiting_sources = 300;

template <class Item>
void append_up_to(std::size_t most, std::deque<Item>& earlier, std::deque<Item>& later) {
  std::ranges::move(later, std::back_inserter(earlier));
  while (earlier.size() > most) earlier.pop_front();
}

}  // namespace

void append_batch(Batch& earlier, Batch&& later) {
  for (auto& [name, update] : later) {
    SourceUpdate& kept = earlier[name];
    Timeline& timeline = kept.timeline;
    kept.kind = update.kind;
    timeline.time = update.timeline.time;
    if (!update.timeline.episodes.empty()) {
      // An open episode comes again each time that it has grown.
      const std::uint64_t first = update.timeline.episodes.front().id;
      std::erase_if(timeline.episodes, [&](const Episode& episode) { return episode.id == first; });
    }
    append_up_to(most_waiting_points, timeline.history, update.timeline.history);
    append_up_to(diagnosis::EpisodeLog::capacity, timeline.episodes, update.timeline.episodes);
    append_up_to(most_waiting_changes, timeline.changes, update.timeline.changes);
  }
  while (earlier.size() > most_waiting_sources) {
    earlier.erase(
        std::ranges::min_element(earlier, {}, [](const auto& one) { return one.second.timeline.time; }));
  }
}

}  // namespace poolwatch::recording
