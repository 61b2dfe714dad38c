#pragma once

#include "formats/families.hpp"
#include "poolwatch/action_block.hpp"

namespace poolwatch::exporters {

void add_block_metrics(formats::Families& families, const BlockStats& block);

}  // namespace poolwatch::exporters
