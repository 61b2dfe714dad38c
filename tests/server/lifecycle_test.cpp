#include <future>
#include <system_error>

#include "fixture.hpp"

namespace poolwatch::testing {
namespace {

class Lifecycle : public ServerTest {
 protected:
  std::future<int> stop() {
    server->stop();
    return std::async(std::launch::async, [this] { return server->run(); });
  }

  bool refuses_connections() {
    try {
      const Client client(server->port());
      return false;
    } catch (const std::runtime_error&) {
      return true;
    }
  }
};

TEST_F(Lifecycle, ADrainAnswersWhatWasAcceptedAndTakesNoMore) {
  options.pool.min_threads = options.pool.max_threads = 1;
  make().start();
  Client idle(server->port());
  Client running(server->port());
  Client queued(server->port());
  running.ask("GET /stuck");
  ASSERT_TRUE(gate_holds(1));
  queued.ask("GET /ok");
  ASSERT_TRUE(queue_reaches(1));
  EXPECT_EQ(ask_admin("GET /readyz").status, 200);

  auto exit_code = stop();
  EXPECT_EQ(ask_admin("GET /readyz").status, 503);
  EXPECT_EQ(ask_admin("GET /healthz").status, 200);
  EXPECT_TRUE(eventually([&] { return refuses_connections(); }));
  EXPECT_EQ(idle.receive().status, 0);

  gate.open();
  EXPECT_THAT(running.receive().head, ::testing::AllOf(HasSubstr(" 200 "), HasSubstr("Connection: close")));
  EXPECT_EQ(queued.receive().status, 200);
  EXPECT_EQ(exit_code.get(), 0);
}

TEST_F(Lifecycle, ADrainWaitsForForegroundThreads) {
  make().start();
  const auto task = server->pool().run_long([this] { gate.wait(); });
  auto exit_code = stop();
  EXPECT_EQ(exit_code.wait_for(200ms), std::future_status::timeout);
  gate.open();
  EXPECT_EQ(exit_code.get(), 0);
  EXPECT_TRUE(task.is_done());
}

TEST_F(Lifecycle, PastTheGraceItNamesWhatIsStuckAndTellsTheClient) {
  options.limits.shutdown_grace = 100ms;
  options.log_level = LogLevel::error;
  make().start();
  Client client(server->port());
  client.ask("GET /stuck");
  ASSERT_TRUE(gate_holds(1));

  ::testing::internal::CaptureStderr();
  EXPECT_EQ(stop().get(), 1);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ::testing::ContainsRegex("stuck: GET /stuck .fixture.hpp:[0-9]+.: 1 unanswered"));
  EXPECT_EQ(client.receive().status, 504);
  gate.open();
  EXPECT_TRUE(server->pool().shutdown());
}

TEST_F(Lifecycle, APortInUseIsNamed) {
  make().start();
  const std::string taken = "127.0.0.1:" + std::to_string(server->port());
  for (auto address : {&ServerOptions::listen, &ServerOptions::admin_listen}) {
    ServerOptions clashing = quiet_options();
    clashing.*address = taken;
    EXPECT_THAT([&] { Server(clashing).start(); },
                ::testing::ThrowsMessage<std::system_error>(HasSubstr(taken + ": Address already in use")));
  }
}

TEST_F(Lifecycle, AHostNameServesAsAnAddress) {
  options.listen = "localhost:0";
  make().start();
  EXPECT_EQ(ask("GET /ok").status, 200);
}

TEST_F(Lifecycle, BadOptionsAreRefused) {
  for (const char* address : {"", "8080", ":8080", "host", "host:", "host:65536", "host:-1", "host:80x",
                              "::1:80", "[::1]", "[::1:80", "http://host:80"}) {
    EXPECT_THROW(Server({.listen = address}), std::invalid_argument) << address;
  }
  EXPECT_THROW(Server({.io_threads = -1}), std::invalid_argument);
  EXPECT_THROW(Server({.limits = {.work = {.read_timeout = 0ms}}}), std::invalid_argument);
  EXPECT_THROW(Server({.limits = {.request_timeout = std::chrono::milliseconds::max()}}),
               std::invalid_argument);
  EXPECT_THROW(Server({.names = {"net99"}}), std::invalid_argument);
  EXPECT_THROW(Server({.labels = {{"not a name", "x"}}}), std::invalid_argument);
  make();
  EXPECT_THROW(server->set_route_limits(server->pool().default_lane(), {}), std::invalid_argument);
}

}  // namespace
}  // namespace poolwatch::testing
