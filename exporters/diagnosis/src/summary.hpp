#pragma once

#include <optional>
#include <string>

#include "diagnosis/sample.hpp"

namespace poolwatch::diagnosis {

/// As "Starved for 41 s".
std::string headline(Verdict verdict, Duration length);

/// What follows a headline. Every figure in it is the sample's.
std::string describe(const Diagnosis& diagnosis, const Sample& sample);

/// Whether the diagnosis also holds of this newer sample, so that its figures can be used to describe it.
bool fits(const Diagnosis& diagnosis, const Sample& sample);

/// The headline and the description.
std::string summarize(const Diagnosis& diagnosis, const Sample& sample, Time now);

}  // namespace poolwatch::diagnosis
