#include <boost/asio/defer.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "measures.hpp"

// asio::thread_pool has no join and no work queue of its own, so it sits those measures out.
namespace poolwatch::bench {
namespace {

namespace asio = boost::asio;

Nanoseconds external_submit() {
  asio::thread_pool pool(workers);
  return time_external_submit([&](auto item) { asio::post(pool, item); });
}

Nanoseconds nested_spawn() {
  asio::thread_pool pool(workers);
  // defer() collects a handler's children without taking the scheduler's lock for each.
  return time_nested_spawn([&](auto child) { asio::defer(pool, child); });
}

Nanoseconds idle_start() {
  asio::thread_pool pool(workers);
  return time_idle_start([&](auto item) { asio::post(pool, item); });
}

}  // namespace

std::vector<Measure> asio_measures() {
  return {{"external_submit", external_submit}, {"nested_spawn", nested_spawn}, {"idle_start", idle_start}};
}

}  // namespace poolwatch::bench
