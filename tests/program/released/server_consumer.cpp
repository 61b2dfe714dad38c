// Uses the released interface of poolwatch::server and poolwatch::exporters. Arguments: the two addresses.
#undef NDEBUG
#include <algorithm>
#include <cassert>
#include <poolwatch/action_block.hpp>
#include <poolwatch/asio.hpp>
#include <poolwatch/collector.hpp>
#include <poolwatch/server.hpp>

#include <boost/asio/use_awaitable.hpp>

using namespace std::chrono_literals;
using poolwatch::Request;
using poolwatch::Response;

namespace {

void use_executor(poolwatch::ThreadPool& pool) {
  boost::asio::io_context io;
  const poolwatch::Executor executor(pool, io);
  const auto answer = []() -> boost::asio::awaitable<int> { co_return 42; };
  const poolwatch::Task<int> task = executor.run(answer());
  assert(task.get() == 42 && executor.lane() == pool.default_lane());
}

void use_block_metrics(poolwatch::ThreadPool& pool, poolwatch::Collector& collector) {
  const poolwatch::ActionBlock<int> block(pool, [](int) {}, {.name = "mail"});
  collector.add(block);
  const auto families = collector.Collect();
  for (const char* name : {"poolwatch_block_capacity", "poolwatch_block_max_parallelism",
                           "poolwatch_block_messages_total", "poolwatch_block_queue_length",
                           "poolwatch_block_running_messages", "poolwatch_block_waiting_senders"}) {
    assert(std::ranges::count(families, name, &prometheus::MetricFamily::name) == 1);
  }
  collector.remove(block);
}

}  // namespace

int main(int, char** arguments) {
  poolwatch::Server server({.listen = arguments[1],
                            .admin_listen = arguments[2],
                            .pool = {.max_threads = 8},
                            .limits = {.request_timeout = 1min},
                            .handle_signals = true});
  poolwatch::Collector collector(server.pool(), {.names = {"legacy"}, .labels = {{"zone", "a"}}});

  const auto echo = [](const Request& request) {
    if (request.body().empty()) throw poolwatch::HttpError(422, "empty");
    const std::string text = std::string(request.param("name")) + request.query("q").value_or("") +
                             std::string(request.header("X-Tag").value_or("")) + std::string(request.body());
    return Response{.status = 201, .body = text, .headers = {{"X-Method", std::string(request.method())}}};
  };
  const poolwatch::Lane lane = server.route("POST", "/echo/{name}", echo, {.max_concurrency = 4});
  server.set_route_limits(lane, {.max_concurrency = 8, .timeout = 1min});
  server.set_limits({.work = {.keep_alive_timeout = 1min}, .request_timeout = 1min});
  use_executor(server.pool());
  use_block_metrics(server.pool(), collector);

  server.route("GET", "/first-metric", [&](const Request& request) -> boost::asio::awaitable<Response> {
    co_await request.sleep(1ms);
    const auto task = server.pool().run([&] { return collector.Collect().front().name; });
    const std::string name = co_await poolwatch::async_get(task, boost::asio::use_awaitable);
    co_return Response{.body = name};
  });
  return server.run();
}
