#pragma once

#include <vector>

#include "model/stacks.hpp"
#include "seen_thread.hpp"

namespace poolwatch::dotnet::analysis {

/// Leaves out the dedicated threads that run none of the user's code, unless they hold a lock.
std::vector<StackGroup> group_threads(const std::vector<SeenThread>& threads);

}  // namespace poolwatch::dotnet::analysis
