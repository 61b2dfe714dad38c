#pragma once

#include <string>

#include "model/verdict.hpp"
#include "terminal/palette.hpp"

/// Findings as the commands print them: in whole lines, with no control characters but the palette's.
namespace poolwatch::terminal {

/// The verdict, the summary and the advice, a line each. The summary names the culprit.
std::string describe(const Diagnosis& diagnosis, Palette palette = {});
std::string describe(const Stacks& stacks, Palette palette = {});

/// 0 if no work waits, 1 if the pool is the bottleneck, 3 if that is unknown.
int exit_code_of(Verdict verdict);

}  // namespace poolwatch::terminal
