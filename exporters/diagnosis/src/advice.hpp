#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "evidence.hpp"

namespace poolwatch::diagnosis {

/// One action, and with it at most one number.
struct Advice {
  std::string text{};
  std::optional<std::int64_t> threads_needed{};
};

Advice advise(const Evidence& evidence, Verdict verdict, SourceKind source);

/// The verdict with its culprit, summary and advice. `blamed` is the culprit so far.
Diagnosis explain(const Samples& recent, const Rules& rules, Verdict verdict, Time since,
                  const std::optional<Culprit>& blamed);

}  // namespace poolwatch::diagnosis
