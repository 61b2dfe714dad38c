#pragma once

#include <optional>
#include <vector>

#include "evidence.hpp"

namespace poolwatch::diagnosis {

/// The workers of one lane at one site, over all the captures of the evidence.
struct Suspect {
  Place place{};
  double workers = 0;  ///< On average.
  /// What most of them wait for. A peer or a file is named only if nearly all of those share it.
  std::optional<WaitsFor> wait{};
  bool has_many_peers = false;
  /// The average number that queue for a lock or a permit, with those that hold it.
  double convoy_workers = 0;
  /// Whether they queue for one thing in most captures, or have done so for long in the last one.
  bool is_convoy = false;
  bool is_listener = false;
  std::vector<Caller> callers{};  ///< In the last capture that has it.
};

/// Most workers first, but the culprit so far keeps its place unless another is clearly worse.
std::vector<Suspect> find_suspects(const Evidence& evidence, const Rules& rules, Verdict verdict,
                                   const std::optional<Culprit>& blamed);

/// How many workers a rival needs, to take the blame from a culprit that has `workers`.
double bar_to_replace(double workers, bool are_both_convoys);

}  // namespace poolwatch::diagnosis
