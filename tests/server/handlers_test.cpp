#include <fcntl.h>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <list>

#include "fixture.hpp"

namespace poolwatch::testing {
namespace {

using Handlers = ServerTest;
using AsyncResponse = boost::asio::awaitable<Response>;

TEST_F(Handlers, SeeTheWholeRequest) {
  make().route("PURGE", "/shops/{shop}/items/{id}", [](const Request& request) {
    std::ostringstream seen;
    seen << request.method() << '|' << request.path() << '|' << request.param("shop") << '|'
         << request.param("id") << '|' << *request.query("q") << '|' << *request.query("flag") << '|'
         << *request.query("a[]") << '|' << request.query("absent").has_value() << '|'
         << *request.header("x-trace") << '|' << request.body();
    return Response{201, seen.str(), "text/csv", {{"Location", "/7"}, {"Content-Length", "999"}}};
  });
  server->start();

  const Answer answer =
      ask("PURGE /shops/a+b%2Fc/items/7?q=x+%26y&flag&q=2&a[]=100%", "X-Trace: t:1\r\n", "data");
  EXPECT_EQ(answer.body, "PURGE|/shops/a+b/c/items/7|a+b/c|7|x &y||100%|0|t:1|data");
  EXPECT_THAT(answer.head, HasSubstr("HTTP/1.1 201 Created\r\n"));
  EXPECT_THAT(answer.head, HasSubstr("\r\nContent-Type: text/csv\r\n"));
  EXPECT_THAT(answer.head, HasSubstr("\r\nLocation: /7\r\n"));
}

TEST_F(Handlers, TakeAndGiveLargeBodies) {
  make().route("POST", "/echo", [](const Request& request) {
    Response response;
    for (int copy = 0; copy < 16; ++copy) response.body += request.body();
    return response;
  });
  server->start();
  Client client(server->port());
  const std::string body(options.limits.work.max_body_bytes, 'x');
  EXPECT_EQ(client.ask("POST /echo", "", body).receive().body.size(), 16 * body.size());
  EXPECT_EQ(client.ask("POST /echo", "", body + 'x').receive().status, 413);
}

TEST_F(Handlers, SendNoBodyForHeadOr204) {
  make().route("GET", "/empty", [](const Request&) { return Response{204, "ignored"}; });
  server->start();
  Client client(server->port());
  EXPECT_THAT(client.ask("HEAD /ok").receive(false).head, HasSubstr("Content-Length: 2\r\n"));
  EXPECT_THAT(client.ask("GET /empty").receive().head, Not(HasSubstr("Content-")));
  EXPECT_THAT(client.ask("GET /ok").receive().head, ::testing::StartsWith("HTTP/1.1 200 OK\r\n"));
}

TEST_F(Handlers, CostOneWorkItemAndOneMoreForEachAwait) {
  make().route("GET", "/nap", [](const Request& request) -> AsyncResponse {
    co_await request.sleep(1ms);
    co_return say_ok(request);
  });
  server->start();
  EXPECT_EQ(ask("GET /ok").body, "ok");
  EXPECT_EQ(ask("GET /nap").body, "ok");
  ASSERT_TRUE(server->pool().shutdown());
  EXPECT_EQ(server->pool().stats().completed, 3);
}

TEST_F(Handlers, MayUseAsioTimersAndBlockOnADelay) {
  make().route("GET", "/asio",
               [](const Request& request) -> AsyncResponse {
                 boost::asio::steady_timer timer(co_await boost::asio::this_coro::executor, 1ms);
                 co_await timer.async_wait(boost::asio::use_awaitable);
                 request.delay(1ms).get();
                 co_return Response{.body = detail::worker_index() >= 0 ? "on a worker" : "elsewhere"};
               },
               {.max_concurrency = 1});
  server->start();
  EXPECT_EQ(ask("GET /asio").body, "on a worker");
}

TEST_F(Handlers, ThatFailGive500AndALogLine) {
  options.log_level = LogLevel::error;
  make().route("GET", "/throw", [](const Request&) -> Response { throw std::runtime_error("secret\nline"); });
  server->route("GET", "/int", [](const Request&) -> Response { throw 7; });
  server->route("GET", "/later", [](const Request& request) -> AsyncResponse {
    co_await request.sleep(1ms);
    co_return Response{.body = std::string(request.param("absent"))};
  });
  server->route("GET", "/split", [](const Request&) {
    return Response{.headers = {{"A", "b\r\nSet-Cookie: c"}}};
  });
  server->route("GET", "/status", [](const Request&) -> Response { throw HttpError(99, "no such status"); });
  server->start();

  ::testing::internal::CaptureStderr();
  for (const std::string path : {"/throw", "/int", "/later", "/split", "/status"}) {
    const Answer answer = ask("GET " + path);
    EXPECT_EQ(answer.status, 500) << path;
    EXPECT_EQ(answer.body, "the handler failed\n");
  }
  EXPECT_EQ(outcomes("failed"), 5);
  EXPECT_THAT(ask_admin("GET /metrics").body, HasSubstr("error_type=\"std::out_of_range\""));
  server.reset();
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              HasSubstr("GET /throw threw std::runtime_error: secret\\nline\n"));
}

TEST_F(Handlers, AnswerWithAnHttpError) {
  make().route("GET", "/upstream", [](const Request&) -> AsyncResponse {
    throw HttpError(502, "no answer");
    co_return Response{};
  });
  server->start();
  const Answer answer = ask("GET /upstream");
  EXPECT_EQ(answer.status, 502);
  EXPECT_EQ(answer.body, "no answer\n");
  EXPECT_EQ(outcomes("served"), 1);
}

TEST_F(Handlers, AreCountedExactlyAcrossIoThreads) {
  options.io_threads = 3;
  make().start();
  std::list<Client> clients;
  for (int i = 0; i < 12; ++i) clients.emplace_back(server->port());
  for (Client& client : clients) {
    for (int i = 0; i < 100; ++i) client.ask(i % 2 == 0 ? "GET /ok" : "GET /nowhere");
  }
  for (Client& client : clients) {
    for (int i = 0; i < 100; ++i) ASSERT_EQ(client.receive().status, i % 2 == 0 ? 200 : 404);
  }
  EXPECT_EQ(outcomes("served"), 600);
  EXPECT_EQ(outcomes("unrouted"), 600);
  EXPECT_EQ(metric("poolwatch_http_active_requests"), 0);
}

TEST_F(Handlers, HaveALaneThatSaysWhereTheyWereAdded) {
  const Lane lane = make().route("GET", "/items/{id}", say_ok, {.origin = "shop.toml:12"});
  EXPECT_EQ(lane.name(), "GET /items/{id}");
  EXPECT_THROW(server->route("GET", "/items/{other}", say_ok), std::invalid_argument);
  EXPECT_FALSE(server->pool().find_lane("GET /items/{other}"));
  server->start();
  EXPECT_THROW(server->route("GET", "/late", say_ok), std::logic_error);
  const std::string status = ask_admin("GET /api/status").body;
  EXPECT_THAT(status, HasSubstr("\"shop.toml:12\""));
  EXPECT_THAT(status, HasSubstr("\"fixture.hpp:"));
}

TEST_F(ServerTest, AnAsynchronousHandlerThatNeverSuspendsIsOneWorkItem) {
  make().route("GET", "/prompt", [](const Request& request) -> boost::asio::awaitable<Response> {
    if (request.query("fail")) throw HttpError(400, "as asked");
    co_return say_ok(request);
  });
  server->start();
  EXPECT_EQ(ask("GET /prompt").status, 200);
  EXPECT_EQ(ask("GET /prompt?fail=1").status, 400);
  ASSERT_TRUE(server->pool().shutdown());
  EXPECT_EQ(server->pool().stats().completed, 2);
}

TEST_F(Handlers, SeeEveryHeaderAndTheClientsAddress) {
  make().route("GET", "/who", [](const Request& request) {
    std::string seen(request.client_address());
    for (const auto& [name, value] : request.headers())
      seen.append("|").append(name).append("=").append(value);
    return Response{.body = seen};
  });
  server->start();
  EXPECT_EQ(ask("GET /who", "Via: a:1\r\nvia: b\r\n").body,
            "127.0.0.1|Host=localhost|Via=a:1|via=b|Content-Length=0");
}

Middleware tracing(const std::string& name) {
  return {.before = [name](const Request& request) -> std::optional<Response> {
            if (request.query("refuse") == name) return Response{403, name + " refuses"};
            if (request.query("throw") == name) throw HttpError(401, name + " throws");
            return std::nullopt;
          },
          .after =
              [name](const Request& request, Response& response) {
                if (request.query("fail") == name) throw std::runtime_error("after");
                response.body += ", " + name;
              }};
}

TEST_F(Handlers, RunInsideTheMiddleware) {
  make().use(tracing("outer"));
  server->use({});
  server->use(tracing("inner"));
  server->route("GET", "/later", [](const Request& request) -> AsyncResponse {
    co_await request.sleep(1ms);
    throw HttpError(404, "gone");
  });
  server->start();

  EXPECT_EQ(ask("GET /ok?refuse=inner").body, "inner refuses, outer");
  EXPECT_EQ(ask("GET /ok?refuse=outer").body, "outer refuses");
  EXPECT_EQ(ask("GET /ok?throw=inner").body, "inner throws\n, outer");
  EXPECT_EQ(ok_runs, 0);
  EXPECT_EQ(ask("GET /ok").body, "ok, inner, outer");
  EXPECT_EQ(ask("GET /later").body, "gone\n, inner, outer");
  EXPECT_EQ(ask("GET /ok?fail=inner").body, "the handler failed\n, outer");
  EXPECT_THROW(server->use({}), std::logic_error);
}

TEST_F(Handlers, GetALogLineEachOnlyIfTheAccessLogIsOn) {
  const auto log_of_two_requests = [this] {
    ::testing::internal::CaptureStderr();
    make().start();
    ask("GET /ok?key=hunter2");
    ask("POST /nowhere");
    server.reset();
    return ::testing::internal::GetCapturedStderr();
  };
  options.log_level = LogLevel::debug;
  options.log_format = LogFormat::json;
  EXPECT_THAT(log_of_two_requests(), Not(HasSubstr("nowhere")));
  options.access_log = true;
  const std::string log = log_of_two_requests();
  EXPECT_THAT(log, HasSubstr(R"("client":"127.0.0.1","method":"GET","path":"/ok","status":200,"ms":)"));
  EXPECT_THAT(log, HasSubstr(R"("method":"POST","path":"/nowhere","status":404,)"));
  EXPECT_THAT(log, Not(HasSubstr("hunter2")));
}

TEST_F(Handlers, LeaveNoSocketToAChildProcess) {
  const auto inheritable = [] {
    int count = 0;
    for (int descriptor = 0; descriptor < 1024; ++descriptor)
      count += ::fcntl(descriptor, F_GETFD) == 0 ? 1 : 0;
    return count;
  };
  const int before = inheritable();
  make().start();
  Client work(server->port());
  Client admin(server->admin_port());
  ASSERT_EQ(work.ask("GET /ok").receive().status, 200);
  ASSERT_EQ(admin.ask("GET /healthz").receive().status, 200);
  EXPECT_EQ(inheritable(), before + 2);  // The clients' ends.
}

}  // namespace
}  // namespace poolwatch::testing
