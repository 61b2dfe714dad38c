#include "poolwatch/action_block.hpp"

#include <boost/asio/awaitable.hpp>

void misuse(poolwatch::ThreadPool& pool) {
  poolwatch::ActionBlock<int> block(pool, [](int) -> boost::asio::awaitable<void> { co_return; });
}
