#pragma once

#include <memory>

#include "model/library_code.hpp"
#include "model/source.hpp"
#include "poolwatch/probe.hpp"

namespace poolwatch::native {

/// A Probe as a source. It may outlive the probe, and ends with it.
std::shared_ptr<Source> make_probe_source(const Probe& probe, LibraryCode library_code = {});

}  // namespace poolwatch::native
