#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "diagnosis/sample.hpp"

namespace poolwatch::diagnosis {

/// The recent samples that bear a verdict out, and whom they blame.
struct Evidence {
  std::vector<const Sample*> samples{};  ///< Oldest first, and never empty.
  std::optional<Culprit> culprit{};
  /// Whether the culprit's workers queue for one thing, in most captures.
  bool is_convoy = false;

  const Sample& first() const { return *samples.front(); }
  const Sample& last() const { return *samples.back(); }
  std::optional<WaitKind> kind_of_wait() const {
    return culprit && culprit->waits_for ? culprit->waits_for->kind : std::nullopt;
  }
};

/// `blamed` is the culprit so far, which stays unless another is clearly worse.
Evidence gather_evidence(const Samples& recent, const Rules& rules, Verdict verdict,
                         const std::optional<Culprit>& blamed);

/// Null if there is none of that name.
const LaneObservation* find_lane(const Observation& pool, std::string_view name);

}  // namespace poolwatch::diagnosis
