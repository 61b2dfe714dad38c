#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/snapshot.hpp"

namespace poolwatch::exporters {

/// A line for the log.
struct Notice {
  bool is_warning = false;
  std::string message{};
};

/// Everything that is derived from one source's samples, in bounded memory. Times never go back.
class Tracker {
 public:
  Tracker(Rules rules, Time start);

  std::vector<Notice> add(Sample sample);
  /// The source gave no sample. The verdict is `unknown` until it gives one.
  std::vector<Notice> fail(Time time, std::string_view reason);
  /// The wall clock was set. Moves all that is kept by as much, so that ages and lengths stay true.
  void shift(std::chrono::seconds step);

  /// Whether the last sample had a sign of trouble, so that a capture of stacks is worth its cost.
  bool wants_stacks() const { return wants_stacks_; }
  Verdict verdict() const { return diagnosis_.verdict; }
  Findings findings() const;
  /// With the figures of `fresh`, which is newer than the samples, in its summary too.
  Findings findings(Sample fresh) const;
  Timeline timeline() const;

 private:
  std::optional<Notice> notice_pause(Time time);
  void note_changes(const Sample& before, const Sample& after);
  void derive(Sample& sample) const;
  void judge();
  void forget_samples();

  Rules rules_;
  Samples recent_;
  Diagnosis diagnosis_;
  History history_;
  EpisodeLog episodes_;
  AdjustmentLog adjustments_;
  bool wants_stacks_ = false;
  bool has_failed_ = false;
  std::uint64_t pauses_ = 0;

  Time now_;
  // When each of these last happened.
  Time began_{};    ///< The first of an unbroken run of samples.
  Time resumed_{};  ///< After the process stood still.
  Time queue_filled_{};
  Time thread_refused_{};
  Time state_unread_{};
};

}  // namespace poolwatch::exporters
