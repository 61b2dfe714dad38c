#include "diagnosis/notices.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poolwatch::diagnosis {
namespace {

// A line comes each time that the episode's length has doubled, within these bounds.
constexpr Duration shortest_silence = std::chrono::seconds(10);
constexpr Duration longest_silence = std::chrono::minutes(1);

Notice notice_of(const Episode& episode, std::string_view state) {
  return {episode.ongoing || episode.cut_off,
          fmt::format("episode {} {}. {}", episode.id, state, episode.diagnosis.summary)};
}

}  // namespace

void EpisodeAnnouncer::announce(const std::deque<Episode>& episodes, std::vector<Notice>& notices) {
  for (auto episode = std::ranges::upper_bound(episodes, last_ended_, {}, &Episode::id);
       episode != episodes.end(); ++episode) {
    const Duration length = episode->end - episode->start;
    if (!episode->ongoing) {
      notices.push_back(notice_of(*episode, episode->cut_off ? "was cut off" : "ended"));
      last_ended_ = episode->id;
      announced_length_ = {};
    } else if (length - announced_length_ >=
               std::clamp(announced_length_, shortest_silence, longest_silence)) {
      notices.push_back(notice_of(*episode, "goes on"));
      announced_length_ = length;
    }
  }
}

}  // namespace poolwatch::diagnosis
