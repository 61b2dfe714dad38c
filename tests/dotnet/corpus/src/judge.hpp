#pragma once

#include <boost/json/value.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "truth.hpp"

namespace poolwatch::dotnet::corpus {

/// What poolwatch said at one moment of a scenario.
struct Moment {
  std::size_t act = 0;
  double seconds = 0;            ///< Since the act began.
  boost::json::value status{};   ///< As /api/status gives it.
  boost::json::value episode{};  ///< The newest, or null. Only that of an act's last moment is judged.
};

struct Judgement {
  /// The first fault of each kind, in words:
  /// - "false_alarm": at any moment of a healthy act, a verdict other than `healthy` or `compensating`.
  /// - "missed": an incident's verdict never came, or did not stay.
  /// - "wrong_line": at any moment, or in the episode, an innocent line was a culprit, a holder or
  /// deadlocked.
  /// - "incomplete": at the end of an act, some other part of the truth was not told.
  /// - "forbidden": at any moment, a text that must never show.
  std::map<std::string, std::string> faults{};
  /// From the start of the last act until all of its truth was first told.
  std::optional<double> seconds_to_truth{};
};

Judgement judge(std::span<const Truth> acts, std::span<const Moment> moments);

}  // namespace poolwatch::dotnet::corpus
