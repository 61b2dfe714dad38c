// Uses the released interface of poolwatch::server and poolwatch::exporters. Arguments: the two addresses.
#include <poolwatch/asio.hpp>
#include <poolwatch/collector.hpp>
#include <poolwatch/server.hpp>

#include <boost/asio/use_awaitable.hpp>

using namespace std::chrono_literals;
using poolwatch::Request;
using poolwatch::Response;

int main(int, char** arguments) {
  poolwatch::Server server({.listen = arguments[1],
                            .admin_listen = arguments[2],
                            .pool = {.max_threads = 8},
                            .limits = {.request_timeout = 1min},
                            .handle_signals = true});
  const poolwatch::Collector collector(server.pool(), {.names = {"legacy"}, .labels = {{"zone", "a"}}});

  const auto echo = [](const Request& request) {
    if (request.body().empty()) throw poolwatch::HttpError(422, "empty");
    const std::string text = std::string(request.param("name")) + request.query("q").value_or("") +
                             std::string(request.header("X-Tag").value_or("")) + std::string(request.body());
    return Response{.status = 201, .body = text, .headers = {{"X-Method", std::string(request.method())}}};
  };
  server.route("POST", "/echo/{name}", echo, {.max_concurrency = 4, .timeout = 1min});

  server.route("GET", "/first-metric", [&](const Request& request) -> boost::asio::awaitable<Response> {
    co_await request.sleep(1ms);
    const auto task = server.pool().run([&] { return collector.Collect().front().name; });
    const std::string name = co_await poolwatch::async_get(task, boost::asio::use_awaitable);
    co_return Response{.body = name};
  });
  return server.run();
}
