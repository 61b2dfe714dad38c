#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/adjustments.hpp"
#include "diagnosis/blocked_time.hpp"
#include "diagnosis/changes.hpp"
#include "diagnosis/notices.hpp"
#include "model/snapshot.hpp"

namespace poolwatch::diagnosis {

/// Everything that is derived from one source's samples, in bounded memory. Times never go back.
class Tracker {
 public:
  Tracker(Rules rules, Time start, NextEpisodeId next_episode_id = {});

  std::vector<Notice> add(Sample sample);
  /// The source gave no sample. The verdict is `unknown` until it gives one.
  std::vector<Notice> fail(Time time, std::string_view reason);
  /// The source is watched no longer, or its process has ended. `text` is for the list of changes.
  std::vector<Notice> stop(Time time, std::string text = "Watching ended");
  /// The wall clock was set. Moves all that is kept by as much, so that ages and lengths stay true.
  void shift(std::chrono::seconds step);
  /// Samples are missing up to `time`. The verdict in force stays, but its length counts from then.
  void skip_to(Time time) { diagnosis_.since = time; }

  /// Whether the last sample had a sign of trouble, so that a capture of stacks is worth its cost.
  bool wants_stacks() const { return wants_stacks_; }
  Verdict verdict() const { return diagnosis_.verdict; }
  Findings findings() const;
  /// With the figures of `fresh`, which is newer than the samples, in its summary too.
  Findings findings(Sample fresh) const;
  Timeline timeline() const;
  const std::deque<Episode>& episodes() const { return episodes_.episodes(); }
  std::vector<BlockedInStack> blocked_stacks() const { return blocked_time_.by_stack(); }
  /// What the timeline has gained since the last call, with the episode that is open as it is now. Nothing
  /// until there is a new point, a change or the end of an episode.
  std::optional<Timeline> take_news();

 private:
  std::optional<Notice> notice_pause(Time time);
  void note_start(const Sample& first);
  void note_change(ChangeKind kind, std::string text);
  void note_changes(const Sample& before, const Sample& after);
  void derive(Sample& sample) const;
  void judge();
  void forget_samples();

  Rules rules_;
  Samples recent_;
  Diagnosis diagnosis_;
  History history_;
  EpisodeLog episodes_;
  EpisodeAnnouncer announcer_;
  ReliefAnnouncer relief_announcer_;
  AdjustmentLog adjustments_;
  BlockedTimeLog blocked_time_;
  std::deque<Change> changes_;
  std::optional<Observation> last_before_gap_;  ///< Tells a restart from a time with no answer.
  bool wants_stacks_ = false;
  bool has_failed_ = false;
  std::uint64_t pauses_ = 0;

  // How far take_news() has come.
  Time last_taken_point_{};
  std::uint64_t last_taken_end_ = 0;
  std::size_t untaken_changes_ = 0;

  Time now_;
  // When each of these last happened.
  Time began_{};    ///< The first of an unbroken run of samples.
  Time resumed_{};  ///< After the process stood still.
  Time queue_filled_{};
  Time thread_refused_{};
  Time state_unread_{};
};

}  // namespace poolwatch::diagnosis
