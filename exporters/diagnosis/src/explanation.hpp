#pragma once

#include <optional>
#include <string>

#include "diagnosis/verdict.hpp"

namespace poolwatch::exporters {

/// Finds the culprit, and puts the verdict and the advice into words. Unless the verdict is `healthy`, some
/// sample must have it as its symptom. A `suspect` keeps the blame until another lane is clearly worse.
Diagnosis explain(Samples recent, Verdict verdict, Time since, const std::optional<Culprit>& suspect);

/// As a person would say it: "0.4 ms", "250 ms", "6.2 s", "41 s", "12 min", "3.5 h".
std::string spoken(Duration duration);

}  // namespace poolwatch::exporters
