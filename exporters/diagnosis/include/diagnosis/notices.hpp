#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "diagnosis/episodes.hpp"

namespace poolwatch::diagnosis {

/// A line for the log.
struct Notice {
  bool is_warning = false;
  std::string message{};
};

/// For those who keep only logs: a line now and then while an episode lasts, and one at its end.
class EpisodeAnnouncer {
 public:
  /// Appends the lines that have become due since the last call.
  void announce(const std::deque<Episode>& episodes, std::vector<Notice>& notices);

 private:
  std::uint64_t last_ended_ = 0;
  Duration announced_length_{};  ///< Of the one that is open.
};

}  // namespace poolwatch::diagnosis
