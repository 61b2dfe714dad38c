#pragma once

#include "loads.hpp"

namespace sweep {

struct Score {
  double p99_ms = 0;  ///< Of route 0. An unfinished request counts with its age.
  double finished = 0;
  int threads = 0;
};

/// With a size of 0, the adaptive pool.
Score play(const Load& load, int fixed_size = 0);

/// The smallest fixed pool that is within 2% of the most throughput and, among those, 5% of the least p99.
/// Sizes go up by half, from the processor count to 1,024.
Score best_fixed(const Load& load);

}  // namespace sweep
