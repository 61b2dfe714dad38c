#pragma once

#include "store/writer.hpp"

namespace poolwatch::store {

/// Adds later news to earlier. Of each source it keeps as much as a recorder does, and drops the oldest.
void append_news(News& earlier, News&& later);

}  // namespace poolwatch::store
