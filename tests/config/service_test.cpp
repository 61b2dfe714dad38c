#include "loading.hpp"

namespace poolwatch::config {
namespace {

using Action = Step::Action;

TEST(Service, TheExampleShopLoads) {
  const Service shop = load({.file = CONFIG_FOLDER "/shop.toml"}).service;
  EXPECT_EQ(shop.permits.at("database"), 20);
  const Upstream& payments = shop.upstreams.at("payments");
  EXPECT_EQ(payments, (Upstream{"http://127.0.0.1:8081/work/async?ms=40", 2s, 65536, payments.latency}));
  EXPECT_EQ(payments.latency.value().median, 40ms);
  ASSERT_EQ(shop.routes.size(), 5U);

  const RouteModel& checkout = shop.routes[3];
  EXPECT_EQ(checkout.lane_name(), "POST /checkout");
  EXPECT_EQ(checkout.options.max_concurrency, 16);
  EXPECT_EQ(checkout.options.timeout, 5s);
  EXPECT_THAT(shop.routes[4].steps, ElementsAre(Step{Action::permit, "warehouse", {200ms}, WaitStyle::hidden},
                                                Step{.action = Action::compute, .time = {1ms}}));
}

TEST(Service, LocksBlockAndCallsAwaitUnlessToldOtherwise) {
  const Service service = load_text(R"(
    upstream.prices.url = "http://127.0.0.1:1"
    [[route]]
    method = "post"
    path = "/a"
    steps = [{ lock = "l", hold = "0.25ms" }, { call = "prices" }, { call = "prices", wait = "Declared" }])")
                              .service;
  const RouteModel& route = service.routes.at(0);
  EXPECT_EQ(route.method, "POST");
  EXPECT_THAT(route.options.origin, ::testing::EndsWith("test.toml:3"));
  EXPECT_THAT(route.steps, ElementsAre(Step{Action::lock, "l", {250us}, WaitStyle::hidden},
                                       Step{Action::call, "prices", {}, WaitStyle::await},
                                       Step{Action::call, "prices", {}, WaitStyle::declared}));
}

TEST(Service, RatesDistributionsAndChancesAreRead) {
  const Service service = load_text(R"(
    upstream.prices = { url = "http://127.0.0.1:1", latency = { median = "4ms", p99 = "9ms" } }
    [[route]]
    path = "/a"
    rate = 0.5
    steps = [
      { sleep = { median = "20ms", p99 = "400ms" }, chance = 0.05 },
      { await = "100ms", wait = "declared", chance = 1 },
      { lock = "l", hold = { median = "1ms", p99 = "1ms" } },
    ])")
                              .service;
  EXPECT_EQ(service.upstreams.at("prices").latency, (StepTime{4ms, 9ms}));
  const RouteModel& route = service.routes.at(0);
  EXPECT_EQ(route.rate, 0.5);
  EXPECT_THAT(route.steps, ElementsAre(Step{Action::sleep, "", {20ms, 400ms}, WaitStyle::hidden, 0.05},
                                       Step{Action::await, "", {100ms}, WaitStyle::declared, 1},
                                       Step{Action::lock, "l", {1ms}, WaitStyle::hidden, 1}));
  EXPECT_NEAR(route.steps[0].time.sigma(), 1.2877, 1e-4);  // ln 20 / 2.3263
  EXPECT_EQ(route.steps[2].time.sigma(), 0);
}

TEST(Service, ABadRouteNamesItsLine) {
  expect_refusals({
      {"[route]\npath = '/a'", {"test.toml:1: ", "[[route]]"}},
      {"\n[[route]]\nsteps = []", {"test.toml:2: ", "path is missing"}},
      {"[[route]]\npath = 'a'", {"test.toml:2: route.path must be a path"}},
      {"[[route]]\npath = '/a'\nrate = -1", {"test.toml:3: route.rate must be a number of requests"}},
      {"[[route]]\npath = '/a'\nrate = '120/s'", {"test.toml:3: route.rate must be a number"}},
      {"[[route]]\npath = '/a'\nrate = nan", {"test.toml:3: route.rate must be a number"}},
      {"[[route]]\npath = '/a'\nrate = true", {"test.toml:3: route.rate must be a number"}},
      {"[[route]]\npath = '/{a'", {"test.toml:1: route "}},
      {"[[route]]\npath = '/a'\nmax_concurency = 1", {"test.toml:3: ", "did you mean max_concurrency?"}},
      {"[[route]]\npath = '/{a}'\n[[route]]\npath = '/{b}'", {"test.toml:3: route "}},
      {"[[route]]\npath = '/work/sleep'", {"test.toml:2: ", "work_routes = false"}},
  });
  EXPECT_EQ(load_text("server.work_routes = false\n[[route]]\npath = '/work/sleep'").service.routes.size(),
            1U);
}

TEST(Service, ABadStepNamesItsLine) {
  const auto with_step = [](const std::string& step) {
    return "permits.database = 2\n[[route]]\npath = '/a'\nsteps = [\n{ sleep = '1ms' },\n" + step + "]";
  };
  expect_refusals({
      {with_step("'sleep 1ms'"), {"test.toml:6: route.steps must be a list such as"}},
      {with_step("{}"), {"test.toml:6: ", "exactly one of compute, sleep, await, lock, permit or call"}},
      {with_step("{ sleep = '1ms', await = '1ms' }"), {"test.toml:6: ", "exactly one of"}},
      {with_step("{ slep = '1ms' }"), {"test.toml:6: ", "did you mean sleep?"}},
      {with_step("{ sleep = '61s' }"), {"test.toml:6: route.steps.sleep must be a duration"}},
      {with_step("{ sleep = '1ms', wait = 'await' }"), {"test.toml:6: unknown key route.steps.wait"}},
      {with_step("{ sleep = { median = '2ms', p99 = '1ms' } }"), {"test.toml:6: ", "below the median"}},
      {with_step("{ sleep = { median = '0s', p99 = '1ms' } }"), {"test.toml:6: ", "median must be above 0"}},
      {with_step("{ sleep = { median = '2ms' } }"), {"test.toml:6: ", "p99 is missing"}},
      {with_step("{ sleep = { median = '2ms', p95 = '3ms' } }"), {"test.toml:6: unknown key"}},
      {with_step("{ sleep = '1ms', chance = 5 }"), {"test.toml:6: ", "0.05 for 5%"}},
      {with_step("{ sleep = '1ms', chance = nan }"), {"test.toml:6: ", "from 0 to 1"}},
      {with_step("{ lock = 'l' }"), {"test.toml:6: ", "hold is missing"}},
      {with_step("{ permit = 'databse', hold = '1ms' }"), {"test.toml:6: ", "did you mean database?"}},
      {with_step("{ call = 'prices' }"), {"test.toml:6: ", "is not defined under [upstream.NAME]"}},
  });
}

TEST(Service, ABadUpstreamOrPermitNamesItsLine) {
  expect_refusals({
      {"[upstream.a]\ntimeout = '1s'", {"test.toml:1: upstream.a: url is missing"}},
      {"[upstream.a]\nurl = '127.0.0.1:80'", {"test.toml:2: upstream.a.url: it must be a URL"}},
      {"[upstream.a]\nurl = 'ftp://127.0.0.1'", {"test.toml:2: ", "only http:// and https://"}},
      {"[upstream.a]\nurl = 'http://127.0.0.1:70000'", {"test.toml:2: upstream.a.url"}},
      {"[permits]\ndatabase = 0", {"test.toml:2: permits.database must be a whole number from 1"}},
  });
}

TEST(Service, ThereIsALaneForEveryRouteThatIsAccepted) {
  std::string text;
  for (int i = 0; i < 240; ++i) text += "[[route]]\npath = '/" + std::to_string(i) + "'\n";
  EXPECT_EQ(load_text(text).service.routes.size(), 240U);
  EXPECT_THAT(refusal(text + "[[route]]\npath = '/more'"), HasSubstr("at most 240"));
}

}  // namespace
}  // namespace poolwatch::config
