#pragma once

#include "diagnosis/sample.hpp"

namespace poolwatch::exporters {

/// The verdict that this sample would get alone.
Verdict classify(const Sample& sample, const Thresholds& thresholds);

/// Whether it is the lane's limit that keeps its queue waiting.
bool is_held(const LaneObservation& lane, const Observation& pool);

/// Whether a handler of the lane goes on after its deadline.
bool is_overdue(const LaneObservation& lane);

/// Whether these workers are in a cycle of locks, or have been in one wait for too long.
bool is_stuck(const StackGroup& group, const Stacks& stacks, const Thresholds& thresholds);

}  // namespace poolwatch::exporters
