#pragma once

#include <cstddef>
#include <optional>
#include <tuple>

#include "diagnosis/tracker.hpp"
#include "files/explain.hpp"

namespace poolwatch::dotnet::files {

/// Runs the diagnosis over the observations of a file, in bounded memory.
class AccountBuilder {
 public:
  /// Of episodes the longest are kept, and of spells the first.
  static constexpr std::size_t most_kept = 500;

  explicit AccountBuilder(SourceInfo source) : source_(std::move(source)) {}

  /// Times never go back.
  void add(Time time, Observation seen);
  Account finish() &&;

 private:
  /// The greatest is that of the worst moment.
  using Rank = std::tuple<int, bool, bool, bool, std::int64_t, int>;

  void extend_spells(const Diagnosis& diagnosis, Time time);
  void keep_news();

  const SourceInfo source_;
  std::optional<diagnosis::Tracker> tracker_;
  Time first_{};
  Time last_{};
  Duration unjudged_for_{};  ///< The time with evidence that was too little for a vote.
  std::optional<Rank> worst_;
  Account account_;
};

}  // namespace poolwatch::dotnet::files
