#pragma once

#include <vector>

#include "judge.hpp"
#include "tape.hpp"

namespace poolwatch::dotnet::corpus {

/// What today's analysis and diagnosis say at each observation of a recording, with default settings.
///
/// The evidence is that which was wished for when it was recorded, so only a live run tests new wishes.
std::vector<Moment> replay(const Tape& tape);

}  // namespace poolwatch::dotnet::corpus
