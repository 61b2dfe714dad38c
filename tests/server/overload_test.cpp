#include <list>
#include <thread>

#include "fixture.hpp"

namespace poolwatch::testing {
namespace {

class Overload : public ServerTest {
 protected:
  Overload() { options.pool.min_threads = options.pool.max_threads = 1; }

  void start_with_the_worker_stuck() {
    server->start();
    blocker.emplace(server->port()).ask("GET /stuck");
    ASSERT_TRUE(gate_holds(1));
  }

  void add_endless_sleep(RouteOptions route_options) {
    server->route(
        "GET", "/sleep",
        [this](const Request& request) -> boost::asio::awaitable<Response> {
          co_await request.sleep(1h);
          was_stopped = request.stop_token().stop_requested();
          co_return say_ok(request);
        },
        std::move(route_options));
  }
  bool timers_reach(int count) {
    return eventually([&] { return metric("dotnet_timer_count") == count; });
  }

  // The handlers use these.
  void TearDown() override {
    gate.open();
    server.reset();
  }

  std::optional<Client> blocker;
  std::atomic<bool> was_stopped = false;
};

TEST_F(Overload, ARequestThatExpiresInTheQueueGets503AndNeverRuns) {
  make();
  start_with_the_worker_stuck();
  const Lane lane = *server->pool().find_lane("GET /ok");
  server->set_route_limits(lane, {.timeout = 50ms});

  Client client(server->port());
  const Answer answer = client.ask("GET /ok").receive();
  EXPECT_EQ(answer.status, 503);
  EXPECT_THAT(answer.head, HasSubstr("Retry-After: 1\r\n"));
  EXPECT_EQ(server->pool().stats().queued, 0);
  EXPECT_EQ(ask_admin("GET /healthz").status, 200);

  gate.open();
  server->set_route_limits(lane, {});
  EXPECT_EQ(client.ask("GET /ok").receive().status, 200);
  EXPECT_EQ(ok_runs, 1);
  EXPECT_EQ(outcomes("expired"), 1);
  EXPECT_EQ(metric("poolwatch_http_requests_total"), 3);
}

TEST_F(Overload, ARequestThatExpiresWhileItRunsGets504AndIsStopped) {
  make();
  add_endless_sleep({.timeout = 2s});
  server->start();
  Client client(server->port());
  EXPECT_EQ(client.ask("GET /sleep").receive().status, 504);
  EXPECT_TRUE(eventually([&] { return was_stopped.load(); }));
  // The handler's late answer must not pass for the next request's.
  EXPECT_EQ(client.ask("GET /nowhere").receive().status, 404);
  EXPECT_EQ(outcomes("timed_out"), 1);
  EXPECT_EQ(outcomes("served"), 0);
}

TEST_F(Overload, AResetTakesARequestOutOfTheQueueButAHalfCloseDoesNot) {
  make();
  start_with_the_worker_stuck();
  Client resets(server->port());
  Client half_closes(server->port());
  Client does_both(server->port());
  Client runs_ahead(server->port());
  resets.ask("GET /ok");
  half_closes.ask("GET /ok").half_close();
  does_both.ask("GET /ok").half_close();
  for (int i = 0; i < 500; ++i) runs_ahead.ask("GET /ok");
  ASSERT_TRUE(queue_reaches(4));

  for (Client* client : {&resets, &does_both, &runs_ahead}) client->reset();
  ASSERT_TRUE(queue_reaches(1));
  gate.open();
  EXPECT_EQ(half_closes.receive().status, 200);
  EXPECT_EQ(ok_runs, 1);
  EXPECT_EQ(outcomes("reset"), 3);
}

TEST_F(Overload, AClientThatClosesLateHasLeftButOneThatHalfClosesLateHasNot) {
  make();
  start_with_the_worker_stuck();
  Client leaves(server->port());
  Client half_closes(server->port());
  leaves.ask("GET /ok");
  half_closes.ask("GET /ok");
  ASSERT_TRUE(queue_reaches(2));
  std::this_thread::sleep_for(100ms);

  half_closes.half_close();
  leaves.close();
  ASSERT_TRUE(queue_reaches(1));
  gate.open();
  EXPECT_THAT(half_closes.receive().head, ::testing::StartsWith("HTTP/1.1 200 OK\r\n"));
  EXPECT_EQ(ok_runs, 1);
  EXPECT_EQ(outcomes("reset"), 1);
}

TEST_F(Overload, ARequestKeepsItsPlaceAcrossAwaitsUntilItsClientResets) {
  make();
  add_endless_sleep({.max_concurrency = 1});
  server->start();
  Client first(server->port());
  Client second(server->port());
  first.ask("GET /sleep");
  ASSERT_TRUE(timers_reach(1));
  second.ask("GET /sleep");
  ASSERT_TRUE(queue_reaches(1));
  EXPECT_EQ(ask("GET /ok").status, 200);
  EXPECT_EQ(metric("dotnet_timer_count"), 1);

  first.reset();
  EXPECT_TRUE(eventually([&] { return was_stopped.load(); }));
  EXPECT_TRUE(queue_reaches(0));
  second.reset();
  EXPECT_TRUE(timers_reach(0));
}

TEST_F(Overload, AFullLaneShedsAtOnceAndLeavesTheOthersOpen) {
  options.limits.max_queued = 2;
  make();
  start_with_the_worker_stuck();
  std::list<Client> waiting;
  for (int i = 0; i < 2; ++i) waiting.emplace_back(server->port()).ask("GET /stuck");
  ASSERT_TRUE(queue_reaches(2));

  EXPECT_THAT(ask("GET /stuck").head, ::testing::AllOf(HasSubstr(" 503 "), HasSubstr("Retry-After")));
  waiting.emplace_back(server->port()).ask("GET /ok");
  ASSERT_TRUE(queue_reaches(3));
  EXPECT_EQ(metric("poolwatch_http_active_requests"), 4);
  int refused = 1;
  EXPECT_TRUE(eventually([&] {
    refused += ask("GET /stuck").status == 503 ? 1 : 0;
    return ask_admin("GET /api/status").body.find("GET /stuck refuses ") != std::string::npos;
  }));

  gate.open();
  for (Client& client : waiting) EXPECT_EQ(client.receive().status, 200);
  EXPECT_EQ(outcomes("shed"), refused);
}

TEST_F(Overload, AnAsynchronousHandlerThatNeverWaitsIsOneWorkItem) {
  make().route("GET", "/prompt",
               [](const Request& request) -> boost::asio::awaitable<Response> { co_return say_ok(request); });
  server->start();
  EXPECT_EQ(ask("GET /prompt").status, 200);
  server->stop();
  server->run();
  EXPECT_EQ(server->pool().stats().completed, 1U);
}

TEST_F(Overload, AFinishedAnswerDoesNotWaitForTheNextHandler) {
  options.pool.policy = Policy::dotnet;  // One queue, in order.
  make().start();
  Gate until_both_are_queued;
  const auto task = server->pool().run([&] { until_both_are_queued.wait(); });
  EXPECT_TRUE(eventually([&] { return until_both_are_queued.arrivals() == 1; }));
  Client quick(server->port());
  Client slow(server->port());
  quick.ask("GET /ok");
  EXPECT_TRUE(queue_reaches(1));
  slow.ask("GET /stuck");
  EXPECT_TRUE(queue_reaches(2));

  until_both_are_queued.open();
  task.wait();
  EXPECT_EQ(quick.receive().status, 200);
}

TEST_F(Overload, ScrapesAnswerWhileTheWorkPortIsAtItsConnectionLimit) {
  options.limits.work.max_connections = 1;
  make();
  start_with_the_worker_stuck();
  for (int i = 0; i < 50'000; ++i) server->pool().post([] {});

  EXPECT_EQ(ask("GET /ok").body, "too many connections\n");
  EXPECT_EQ(metric("poolwatch_queue_length"), 50'000);
  EXPECT_EQ(metric("poolwatch_http_connection_events_total{event=\"refused\""), 1);

  options.limits.work.max_connections = 2;
  server->set_limits(options.limits);
  EXPECT_EQ(ask("GET /nowhere").status, 404);
}

TEST_F(Overload, AScrapeDisplacesAnIdleAdminConnection) {
  options.limits.admin.max_connections = 2;
  make().start();
  Client oldest(server->admin_port());
  ASSERT_EQ(oldest.ask("GET /healthz").receive().status, 200);
  Client newer(server->admin_port());
  EXPECT_EQ(ask_admin("GET /metrics").status, 200);
  EXPECT_EQ(oldest.receive().status, 0);
  EXPECT_EQ(newer.ask("GET /healthz").receive().status, 200);
}

}  // namespace
}  // namespace poolwatch::testing
