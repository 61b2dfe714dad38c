#pragma once

#include <string>
#include <vector>

#include "diagnosis/sample.hpp"

/// What a summary says beside its verdict.
namespace poolwatch::diagnosis {

/// Sentences with no full stop, the most telling first.
std::vector<std::string> remarks_on(const Diagnosis& diagnosis, const Sample& sample);

bool is_culprits(const StackGroup& group, const Culprit& culprit);
/// As "refuses 40% of its requests".
std::string refusal_phrase(const Refusals& refusals);

// What slows a service whose pool is healthy. Each is null if there is none.

const RouteObservation* largest_pile(const Observation& pool);
/// Of a .NET process, outside its pool.
const ResourceObservation* longest_queue(const Observation& pool);
/// Workers that use much of a processor while next to nothing completes.
const StackGroup* lone_computation(const Sample& sample);
/// Workers that have long been blocked in work that nobody is seen to wait for. A request may, through
/// Task.Run.
const StackGroup* lasting_background_wait(const Sample& sample);

}  // namespace poolwatch::diagnosis
