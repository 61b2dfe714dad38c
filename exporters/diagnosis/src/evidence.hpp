#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "diagnosis/sample.hpp"

namespace poolwatch::diagnosis {

/// The recent samples whose symptom is the verdict, and the culprit that they show.
struct Evidence {
  std::vector<const Sample*> samples{};  ///< Oldest first, and never empty.
  std::optional<Culprit> culprit{};
  /// Where more threads would only queue: the culprit, if its workers queue for one thing. Otherwise the
  /// largest such queue, if these queues together hold most of the blocked workers.
  std::optional<Culprit> convoy{};
  /// Whether the culprit's workers wait for sockets with many different peers.
  bool has_many_peers = false;
  bool blames_listeners = false;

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
