#include "poolwatch/parallel.hpp"

#include <boost/asio/awaitable.hpp>

void misuse(poolwatch::ThreadPool& pool) {
  poolwatch::parallel_for(pool, 0, 10, [](int) -> boost::asio::awaitable<void> { co_return; });
}
