#pragma once

#include <string_view>

#include "diagnosis/sample.hpp"

namespace poolwatch::diagnosis {

/// Whether it could not have shown trouble, so that `healthy` would be a guess.
bool tells_nothing(const Observation& pool, const Thresholds& thresholds);

/// Whether they are workers that are blocked, and not by design.
bool is_blocked_work(const StackGroup& group);
/// What has kept a worker for long with nobody seen to wait for it, probably keeps it by design.
bool is_lasting_background_wait(const StackGroup& group);

// These two are reported under any verdict, since they queue no work in a pool with threads to spare.
/// Workers have queued behind one holder for a second.
bool is_lasting_convoy(const StackGroup& group);
/// All of its units are taken, and none has come back for a second.
bool is_stalled(const ResourceObservation& resource);

/// The verdict that this sample would get alone.
Verdict classify(const Sample& sample, const Thresholds& thresholds);

/// Whether it is the lane's limit that keeps its queue waiting.
bool is_held(const LaneObservation& lane, const Observation& pool);

/// Null if the lane refused nothing in the second before the sample.
const Refusals* find_refusals(const Sample& sample, std::string_view lane);

/// Whether the lane has a limit or refuses requests. No other lane is blamed for `lane_limited`.
bool is_limited(const LaneObservation& lane, const Sample& sample);

/// Whether the pool's maximum keeps it from adding a worker for this lane.
bool is_at_maximum(const LaneObservation& lane, const Observation& pool);

/// Whether a handler of the lane goes on after its deadline.
bool is_overdue(const LaneObservation& lane);

/// Whether these workers are in a cycle of locks, or have been in one wait for too long.
bool is_stuck(const StackGroup& group, const Stacks& stacks, const Thresholds& thresholds);

}  // namespace poolwatch::diagnosis
