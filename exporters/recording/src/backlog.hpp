#pragma once

#include "recording/writer.hpp"

namespace poolwatch::recording {

/// Adds a later batch to an earlier one. Of each source it keeps as much as a sampler does, and drops the
/// oldest.
void append_batch(Batch& earlier, Batch&& later);

}  // namespace poolwatch::recording
