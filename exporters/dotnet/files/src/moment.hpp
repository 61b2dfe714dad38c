#pragma once

#include <cstdint>
#include <string_view>

#include "diagnosis/tracker.hpp"

namespace poolwatch::dotnet::files {

/// How much a moment counts towards the verdict of the whole file, least first.
enum class Severity : std::uint8_t {
  blind,     ///< It tells nothing.
  unjudged,  ///< No vote has been taken yet, so `healthy` is only the lack of one.
  calm,
  doubtful,  ///< It shows no trouble, but could not have shown all.
  hidden_blocking,
  lone_reading,  ///< It shows trouble, and the next reading is too far off to tell for how long.
  outvoted,      ///< An episode that is too few readings long to win a vote.
  unexplained,   ///< Work waits, and nothing shows why.
  trouble,
};

struct Moment {
  Findings findings{};
  Severity severity{};
  bool overrules_vote = false;
};

/// What the tracker's last sample, `seen`, says. A vote keeps a live verdict steady, but a file is asked for
/// its worst moment, so trouble that lost the vote counts too. `doubt` is as for AccountBuilder.
Moment judge_moment(const diagnosis::Tracker& tracker, const Observation& seen, Duration period,
                    std::string_view doubt);

}  // namespace poolwatch::dotnet::files
