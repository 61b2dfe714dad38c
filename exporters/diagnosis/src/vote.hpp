#pragma once

#include "diagnosis/sample.hpp"

namespace poolwatch::diagnosis {

/// The time that each symptom was seen for.
using Votes = ByVerdict<Duration>;

/// Of the verdicts that `is_candidate`, the one with the most votes.
Verdict commonest(const Votes& votes, bool (*is_candidate)(Verdict));

/// From the samples of the vote's window. It takes more votes to change `previous` than to keep it.
Verdict vote(const Samples& recent, const Rules& rules, Verdict previous);

/// When a verdict that has just won began.
Time onset(const Samples& recent, const Rules& rules, Verdict verdict, const Diagnosis& previous);

}  // namespace poolwatch::diagnosis
