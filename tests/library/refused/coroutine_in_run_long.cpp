#include "poolwatch/thread_pool.hpp"

#include <boost/asio/awaitable.hpp>

void misuse(poolwatch::ThreadPool& pool) {
  pool.run_long([]() -> boost::asio::awaitable<void> { co_return; });
}
