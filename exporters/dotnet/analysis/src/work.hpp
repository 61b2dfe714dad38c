#pragma once

#include <span>

#include "model/stacks.hpp"
#include "trace/frame.hpp"
#include "waits.hpp"

namespace poolwatch::dotnet::analysis {

/// Whether somebody waits for what this thread does, as far as its frames tell.
Work find_work(std::span<const trace::Frame> frames, const FrameWait& wait);

}  // namespace poolwatch::dotnet::analysis
