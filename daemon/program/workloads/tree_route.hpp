#pragma once

#include "poolwatch/http.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch::program {

/// Walks a category tree, node by node in an ActionBlock or root by root in a parallel loop, and answers with
/// how long that took and how the nodes fell to the workers.
boost::asio::awaitable<Response> walk_tree(ThreadPool& pool, const Request& request);

}  // namespace poolwatch::program
