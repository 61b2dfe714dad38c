#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "diagnosis/tracker.hpp"
#include "files/explain.hpp"
#include "moment.hpp"

namespace poolwatch::dotnet::files {

/// Runs the diagnosis over the observations of a file, in bounded memory.
class AccountBuilder {
 public:
  /// Of episodes the longest are kept, and of spells the first.
  static constexpr std::size_t most_kept = 500;

  /// `advice_if_unknown` says how to record what the file lacks.
  AccountBuilder(SourceInfo source, std::string advice_if_unknown)
      : source_(std::move(source)), advice_if_unknown_(std::move(advice_if_unknown)) {}

  /// Times never go back. `doubt` is a clause on why the observation cannot show that no work waited.
  void add(Time time, Observation seen, std::string_view doubt = {});
  /// For counters, which are due once a period. A time with several of them missing counts as `unknown`.
  void add_reading(Time time, Observation seen, std::string_view doubt = {});
  Account finish() &&;

 private:
  /// The greatest is that of the worst moment. Earlier fields count first.
  struct Rank {
    Severity severity{};
    bool has_lasted = false;  ///< The first moment of a verdict has lasted for no time, so it tells least.
    bool has_site = false;
    bool has_workers = false;
    std::int64_t queued = 0;
    int blocked = 0;

    auto operator<=>(const Rank&) const = default;
  };

  void extend_spells(Verdict verdict, Time since, Time time);
  void keep_news();
  void advise_on_file(Diagnosis& diagnosis) const;

  const SourceInfo source_;
  const std::string advice_if_unknown_;
  std::optional<diagnosis::Tracker> tracker_;
  Time first_{};
  Time last_{};
  Duration unjudged_for_{};     ///< The time with evidence that was too little for a vote.
  bool was_overruled_ = false;  ///< The vote, at the last moment.
  std::optional<Rank> worst_;
  Account account_;
};

}  // namespace poolwatch::dotnet::files
