#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "model/library_code.hpp"
#include "model/source.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch::native {

/// What a server knows about its pool that the pool itself does not.
struct PoolSurroundings {
  std::function<HttpStats()> read_http{};
  /// By lane name, what to show in place of the line of C++ that made the lane, such as "shop.toml:12".
  std::map<std::string, std::string> lane_origins{};
};

/// A ThreadPool as a source. It may outlive the pool, and ends with it.
std::shared_ptr<Source> make_pool_source(const ThreadPool& pool, PoolSurroundings surroundings = {},
                                         LibraryCode library_code = {});

}  // namespace poolwatch::native
