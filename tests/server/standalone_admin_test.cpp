#include <prometheus/counter.h>
#include <prometheus/registry.h>

#include <csignal>

#include "fixture.hpp"
#include "poolwatch/admin.hpp"

namespace poolwatch::testing {
namespace {

class StandaloneAdmin : public ::testing::Test {
 protected:
  void TearDown() override { gate.open(); }

  Answer get(const std::string& target) { return Client(admin.port()).ask("GET " + target).receive(); }

  Gate gate;
  Admin admin{{.listen = "127.0.0.1:0", .labels = {{"zone", "a"}}, .log_level = LogLevel::off}};
};

std::shared_ptr<prometheus::Registry> registry_with(const std::string& counter) {
  auto registry = std::make_shared<prometheus::Registry>();
  prometheus::BuildCounter().Name(counter).Register(*registry).Add({}).Increment(7);
  return registry;
}

struct CollectingCalls : prometheus::Collectable {
  explicit CollectingCalls(std::function<void()> call) : function(std::move(call)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    function();
    return {};
  }

  std::function<void()> function;
};

TEST_F(StandaloneAdmin, ServesWithNoSourceAndHandlesNoSignal) {
  EXPECT_EQ(get("/api/sources").body, R"({"sources":[],"ended":[]})");
  EXPECT_EQ(get("/api/status").status, 404);
  EXPECT_THAT(get("/metrics").body, HasSubstr("process_cpu_seconds_total"));
  struct sigaction action {};
  sigaction(SIGTERM, nullptr, &action);
  EXPECT_EQ(action.sa_handler, SIG_DFL);
}

TEST_F(StandaloneAdmin, KeepsSourcesApartByName) {
  ThreadPool api({.name = "api", .min_threads = 3});
  ThreadPool batch({.name = "night batch", .min_threads = 5});
  admin.watch(api);
  admin.watch(batch);
  EXPECT_THROW(admin.watch(api), std::invalid_argument);

  EXPECT_THAT(get("/api/sources").body,
              ::testing::ContainsRegex(R"("name":"night batch","kind":"pool",.*"verdict":"healthy")"));
  EXPECT_THAT(get("/api/status").body, HasSubstr(R"("min_threads":3)"));
  EXPECT_THAT(get("/api/status?source=night%20batch").body, HasSubstr(R"("min_threads":5)"));
  EXPECT_EQ(get("/api/history?source=other").status, 404);
  EXPECT_THAT(get("/metrics").body, HasSubstr(R"(dotnet_thread_pool_queue_length{zone="a",pool="api"} 0)"));

  Client(admin.port())
      .ask("PUT /api/limits?source=night%20batch", "Content-Type: application/json\r\n",
           R"({"min_threads":6})")
      .receive();
  EXPECT_EQ(batch.stats().min_threads, 6);
  EXPECT_EQ(api.stats().min_threads, 3);
}

TEST_F(StandaloneAdmin, RefusesToChangeAProbesLimits) {
  const Probe probe({.name = "render", .threads = 4});
  admin.watch(probe);
  const Answer answer =
      Client(admin.port())
          .ask("PUT /api/limits", "Content-Type: application/json\r\n", R"({"max_threads":6})")
          .receive();
  EXPECT_EQ(answer.status, 400);
  EXPECT_THAT(answer.body, HasSubstr("only watches"));
}

TEST_F(StandaloneAdmin, AUsersFaultyMetricsCostOnlyThemselves) {
  admin.add(std::make_shared<CollectingCalls>([] { throw std::runtime_error("broken"); }));
  admin.add(std::make_shared<CollectingCalls>([this] { gate.wait(); }));
  admin.add(registry_with("process_cpu_seconds_total"));
  admin.add(registry_with("orders_total"));
  const std::string scrape = get("/metrics").body;
  EXPECT_THAT(scrape, HasSubstr("orders_total{zone=\"a\"} 7\n"));
  EXPECT_THAT(scrape, HasSubstr("# TYPE process_cpu_seconds_total"));
  EXPECT_EQ(scrape.find("# TYPE process_cpu_seconds_total"),
            scrape.rfind("# TYPE process_cpu_seconds_total"));
}

TEST_F(ServerTest, AServersOwnPoolComesFirstAmongThoseThatItsAdminWatches) {
  const ThreadPool batch({.name = "batch"});
  make().admin().watch(batch);
  server->start();
  EXPECT_EQ(server->admin().port(), server->admin_port());
  EXPECT_THAT(ask_admin("GET /api/sources").body, ::testing::ContainsRegex(R"("default".*"batch")"));
}

}  // namespace
}  // namespace poolwatch::testing
