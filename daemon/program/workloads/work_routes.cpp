#include "workloads/work_routes.hpp"

#include <mutex>
#include <system_error>
#include <thread>

#include "poolwatch/asio.hpp"
#include "workloads/burn_cpu.hpp"
#include "workloads/query.hpp"
#include "workloads/tree_route.hpp"

#include <boost/asio/use_awaitable.hpp>

// Outside poolwatch's namespace, so that the diagnosis takes these handlers for a user's and names their
// lines.
namespace work {
namespace {

using namespace poolwatch;
using namespace poolwatch::program;

using boost::asio::awaitable;
using boost::asio::use_awaitable;

Response ok() { return {.body = "ok"}; }

Response try_later(const char* reason) {
  return {.status = 503, .body = reason, .headers = {{"Retry-After", "1"}}};
}

Response noop(const Request&) { return ok(); }

Response cpu(const Request& request) {
  burn_cpu(query_ms(request), request.stop_token());
  return ok();
}

awaitable<Response> await_timer(const Request& request) {
  co_await request.sleep(query_ms(request));
  co_return ok();
}

Response sync_over_async(const Request& request) {
  request.delay(query_ms(request)).get();
  return ok();
}

// The sleeps below ignore the request's deadline, as the blocking code that they stand for does.

Response hidden_sleep(const Request& request) {
  std::this_thread::sleep_for(query_ms(request));
  return ok();
}

Response sleep_under_lock(const Request& request) {
  static std::mutex mutex;
  const auto time = query_ms(request);
  const std::lock_guard lock(mutex);
  std::this_thread::sleep_for(time);
  return ok();
}

auto sleeper(const Request& request) {
  return [time = query_ms(request)] { std::this_thread::sleep_for(time); };
}

awaitable<Response> wrapped(ThreadPool& pool, const Request& request) {
  const Task<> task = pool.run(sleeper(request));
  co_await async_get(task, use_awaitable);
  co_return ok();
}

awaitable<Response> long_running(ThreadPool& pool, const Request& request) {
  Task<> task;
  try {
    task = pool.run_long(sleeper(request));
  } catch (const std::system_error& error) {
    co_return try_later(error.what());
  }
  co_await async_get(task, use_awaitable);
  co_return ok();
}

}  // namespace
}  // namespace work

void poolwatch::program::add_work_routes(Server& server) {
  using namespace work;
  const auto with_pool = [&pool = server.pool()](auto handler) -> Server::AsyncHandler {
    return [&pool, handler](const Request& request) { return handler(pool, request); };
  };
  server.route("GET", "/work/noop", noop);
  server.route("GET", "/work/cpu", cpu);
  server.route("GET", "/work/async", await_timer);
  server.route("GET", "/work/sync-over-async", sync_over_async);
  server.route("GET", "/work/sleep", hidden_sleep);
  server.route("GET", "/work/lock", sleep_under_lock);
  server.route("GET", "/work/wrapped", with_pool(wrapped));
  server.route("GET", "/work/long-running", with_pool(long_running));
  // Each walk holds its tree in memory.
  server.route("GET", "/work/tree", with_pool(walk_tree), {.max_concurrency = 64});
}
