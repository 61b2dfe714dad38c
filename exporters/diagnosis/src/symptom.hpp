#pragma once

#include "diagnosis/sample.hpp"

namespace poolwatch::diagnosis {

// These are told under any verdict, since a pool with threads to spare hides them.
/// Workers have queued behind one holder for a second.
bool is_lasting_convoy(const StackGroup& group);
/// All of its units are taken, and none has come back for a second.
bool is_stalled(const ResourceObservation& resource);

/// The verdict that this sample would get alone.
Verdict classify(const Sample& sample, const Thresholds& thresholds);

/// Whether it is the lane's limit that keeps its queue waiting.
bool is_held(const LaneObservation& lane, const Observation& pool);

/// Whether a handler of the lane goes on after its deadline.
bool is_overdue(const LaneObservation& lane);

/// Whether these workers are in a cycle of locks, or have been in one wait for too long.
bool is_stuck(const StackGroup& group, const Stacks& stacks, const Thresholds& thresholds);

}  // namespace poolwatch::diagnosis
