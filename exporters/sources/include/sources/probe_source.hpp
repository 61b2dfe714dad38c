#pragma once

#include <memory>

#include "poolwatch/probe.hpp"
#include "sources/source.hpp"

namespace poolwatch::exporters {

/// A Probe as a source. It may outlive the probe, and ends with it.
std::shared_ptr<Source> make_probe_source(const Probe& probe);

}  // namespace poolwatch::exporters
