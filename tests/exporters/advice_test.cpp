#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <set>

#include "exporters/scene.hpp"
#include "simulator/simulator.hpp"

/// Advice is tested by following it, on the real policies in the simulator.
namespace poolwatch::diagnosis {
namespace {

using simulator::Blocking;

class WatchedSimulation {
 public:
  explicit WatchedSimulation(const simulator::Scenario& scenario)
      : scenario_(scenario), simulator_(scenario) {}

  /// Returns the share of the samples in which work waited.
  double run(Duration length) {
    const Duration period = SourceInfo().period;
    double waited = 0;
    for (Duration done{}; done < length; done += period) {
      simulator_.run_for(period);
      const simulator::Snapshot now = simulator_.snapshot();
      const Observation seen = observation_of(now);
      waited += seen.oldest_queued_age > Thresholds().wait ? in_seconds(period) : 0;
      tracker_.add({.time = Scene::start + now.now, .pool = seen, .stacks = stacks_of(seen)});
    }
    return waited / in_seconds(length);
  }

  Diagnosis diagnosis() const { return tracker_.findings().diagnosis; }

  /// Does what the words say, with the number that they give or a fraction of it.
  void follow_advice(int divisor = 1) {
    const Diagnosis advised = diagnosis();
    const auto threads = static_cast<int>(advised.threads_needed.value_or(0));
    const auto says = [&](std::string_view action) {
      return advised.advice.starts_with(fmt::format("{} {} threads.", action, threads));
    };
    const simulator::Snapshot now = simulator_.snapshot();
    const bool sets_both = says("Set the minimum and the maximum to");
    simulator_.set_thread_limits(
        sets_both || says("Set the minimum to") ? threads / divisor : now.min_threads,
        sets_both || says("Raise the maximum to") ? threads : now.max_threads);
  }

 private:
  std::shared_ptr<const Stacks> stacks_of(const Observation& seen) const {
    auto stacks = std::make_shared<Stacks>();
    for (std::size_t route = 0; route < scenario_.routes.size(); ++route) {
      const LaneObservation& lane = seen.lanes[route + 1];
      if (scenario_.routes[route].stages.front().blocking != Blocking::declared) continue;
      stacks->groups.push_back({lane.workers.blocked, lane.name, std::nullopt, WaitsFor{WaitKind::task}});
    }
    return stacks->groups.empty() ? nullptr : stacks;
  }

  Observation observation_of(const simulator::Snapshot& now) const {
    const bool is_adaptive = scenario_.policy == Policy::adaptive;
    Observation seen{.growth = is_adaptive ? Growth::at_once : Growth::slowly,
                     .processors = scenario_.processors,
                     .min_threads = now.min_threads,
                     .max_threads = now.max_threads,
                     .goal = now.goal,
                     .reserved = is_adaptive ? std::min(now.max_threads - now.min_threads, 2) : 0,
                     .threads = now.threads,
                     .workers = WorkerStates{now.running, now.blocked},
                     .queued = now.queued,
                     .oldest_queued_age = Duration(),
                     .completed = now.completed,
                     .lanes = {{.name = "default"}},
                     .process = ProcessStats{.cpu = {.user = now.cpu_time}}};
    for (const simulator::RouteSnapshot& route : now.routes) {
      seen.oldest_queued_age = std::max(*seen.oldest_queued_age, route.oldest_queued_age);
      seen.lanes.push_back({.name = fmt::format("route {}", seen.lanes.size()),
                            .queued = route.queued,
                            .oldest_queued_age = route.oldest_queued_age,
                            .workers = {route.running, route.blocked},
                            .limit = route.limit,
                            .held_by_limit = route.held_by_limit,
                            .submitted = route.arrived,
                            .started = route.started,
                            .cpu_time = route.cpu_time,
                            .blocked_time = route.blocked_time});
    }
    for (std::size_t i = 0; i < now.resources.size(); ++i) {
      seen.resources.push_back({.name = scenario_.resources[i].name,
                                .capacity = scenario_.resources[i].capacity,
                                .in_use = now.resources[i].holders,
                                .waiters = now.resources[i].waiters,
                                // In these scenarios, each resource belongs to the route with its index.
                                .holders = {{{seen.lanes[i + 1].name}, now.resources[i].holders}},
                                .acquired = now.routes[i].started});
    }
    return seen;
  }

  simulator::Scenario scenario_;
  simulator::Simulator simulator_;
  Tracker tracker_{{}, Scene::start};
};

/// Routes that between them keep about `threads` blocked, on a pool that has far fewer.
simulator::Scenario shortage(std::uint32_t seed, int threads, bool clients_wait,
                             Blocking blocking = Blocking::sleep) {
  std::mt19937 random(seed);
  simulator::Scenario scenario{.policy = seed % 2 == 0 ? Policy::dotnet : Policy::adaptive, .seed = seed};
  if (scenario.policy == Policy::adaptive) scenario.max_threads = threads / 3;
  const int routes = std::array{1, 2, 5, 10}[random() % 4];
  for (int i = 0; i < routes; ++i) {
    const simulator::Time time{std::chrono::milliseconds(40 + random() % 400),
                               static_cast<double>(random() % 3) * 0.3};
    const double mean = in_seconds(time.median) * std::exp(time.sigma * time.sigma / 2);
    scenario.routes.push_back({.stages = {simulator::pause(time, blocking)},
                               .rate = clients_wait ? 0 : threads / mean / routes,
                               .clients = clients_wait ? threads / routes : 0});
  }
  return scenario;
}

void expect_a_cure(const simulator::Scenario& scenario, int threads) {
  WatchedSimulation pool(scenario);
  pool.run(5s);
  const Diagnosis before = pool.diagnosis();
  SCOPED_TRACE(fmt::format("seed {}, load {}: {} {}", scenario.seed, threads, before.summary, before.advice));
  ASSERT_TRUE(work_waits(before.verdict));
  EXPECT_THAT(before.advice, ::testing::HasSubstr("That is an estimate"));
  EXPECT_LE(before.threads_needed, 3 * threads);
  pool.follow_advice();
  pool.run(15s);
  EXPECT_LE(pool.run(5s), 0.1);
}

TEST(Advice, EndsTheWaitUnderRandomArrivals) {
  for (std::uint32_t seed = 1; seed <= 14; ++seed) {
    const int threads = 20 + 10 * static_cast<int>(seed % 7);
    expect_a_cure(shortage(seed, threads, false), threads);
  }
}

TEST(Advice, EndsTheWaitOfClientsThatWaitForEachAnswer) {
  for (std::uint32_t seed = 1; seed <= 10; ++seed) {
    const int threads = 30 + 20 * static_cast<int>(seed % 5);
    expect_a_cure(shortage(seed, threads, true), threads);
  }
}

TEST(Advice, EndsSyncOverAsyncWhereAQuarterOfItWouldNot) {
  for (std::uint32_t seed = 2; seed <= 12; seed += 2) {
    const auto scenario = shortage(seed, 40 + 10 * static_cast<int>(seed), seed % 4 == 0, Blocking::declared);
    for (const int divisor : {1, 4}) {
      WatchedSimulation pool(scenario);
      pool.run(5s);
      SCOPED_TRACE(fmt::format("seed {}, 1/{} of: {}", seed, divisor, pool.diagnosis().advice));
      pool.follow_advice(divisor);
      pool.run(5s);
      EXPECT_EQ(pool.run(2s) <= 0.1, divisor == 1);
    }
  }
}

TEST(Advice, GivesNoNumberWherePermitsRunOutFirst) {
  for (const int min_threads : {2, 50}) {
    WatchedSimulation pool({.policy = Policy::dotnet,
                            .min_threads = min_threads,
                            .resources = {{"db", 10}},
                            .routes = {{.stages = {simulator::hold(0, {100ms})}, .rate = 200}}});
    pool.run(4s);
    EXPECT_EQ(pool.diagnosis().threads_needed, std::nullopt) << min_threads;
    EXPECT_THAT(pool.diagnosis().advice, ::testing::HasSubstr("\"db\"")) << min_threads;
  }
}

TEST(Advice, GivesNoNumberForMoreWaitingClientsThanPermits) {
  for (const int permits : {50, 150}) {
    WatchedSimulation pool({.policy = Policy::dotnet,
                            .resources = {{"warehouse", permits}},
                            .routes = {{.stages = {simulator::hold(0, {200ms})}, .clients = 100}}});
    pool.run(5s);
    EXPECT_EQ(pool.diagnosis().threads_needed, permits < 100 ? std::nullopt : std::optional(100));
    EXPECT_EQ(pool.diagnosis().advice.find("until all 50 are taken") != std::string::npos, permits < 100);
  }
}

TEST(Advice, IsNotKeptFromThreadsByPermitsThatOnlyAFewClientsUse) {
  WatchedSimulation pool({.policy = Policy::dotnet,
                          .resources = {{"db", 12}},
                          .routes = {{.stages = {simulator::hold(0, {900ms})}, .clients = 10},
                                     {.stages = {simulator::pause({50ms})}, .clients = 100}}});
  pool.run(8s);
  EXPECT_EQ(pool.diagnosis().threads_needed, 110) << pool.diagnosis().advice;
}

TEST(Advice, NeverAsksForThreadsForTwoOverloadedLocks) {
  for (std::uint32_t seed = 1; seed <= 3; ++seed) {
    WatchedSimulation pool({.policy = Policy::dotnet,
                            .seed = seed,
                            .resources = {{"a"}, {"b"}},
                            .routes = {{.stages = {simulator::hold(0, {50ms, 0.3})}, .clients = 20},
                                       {.stages = {simulator::hold(1, {50ms, 0.3})}, .clients = 20}}});
    pool.run(3s);
    for (int i = 0; i < 60; ++i) {
      pool.run(250ms);
      ASSERT_EQ(pool.diagnosis().threads_needed, std::nullopt) << seed << ": " << pool.diagnosis().summary;
    }
  }
}

TEST(Advice, APoolThatHasReachedItsMaximumStaysThereUnderASteadyLoad) {
  for (const int max_threads : {3, 4, 8}) {
    for (const Duration time : {50ms, 200ms, 500ms}) {
      WatchedSimulation pool({.policy = Policy::dotnet,
                              .max_threads = max_threads,
                              .routes = {{.stages = {simulator::pause({time, 0.2})}, .clients = 30}}});
      for (int i = 0; i < 240 && pool.diagnosis().verdict != Verdict::at_max_threads; ++i) pool.run(500ms);
      for (int i = 0; i < 30; ++i) {
        ASSERT_EQ(pool.diagnosis().verdict, Verdict::at_max_threads)
            << max_threads << ": " << pool.diagnosis().summary;
        pool.run(500ms);
      }
    }
  }
}

TEST(Advice, TheBlameDoesNotWanderAmongEqualRoutes) {
  const simulator::Traffic route{.stages = {simulator::pause({200ms})}, .rate = 10};
  WatchedSimulation pool({.routes = std::vector(20, route)});
  pool.run(3s);
  std::set<std::string> blamed;
  for (int i = 0; i < 20; ++i) {
    pool.run(500ms);
    blamed.insert(pool.diagnosis().culprit.value_or(Culprit()).lane);
  }
  EXPECT_LE(blamed.size(), 2);
  EXPECT_NEAR(static_cast<double>(pool.diagnosis().threads_needed.value_or(0)), 40, 6);
}

}  // namespace
}  // namespace poolwatch::diagnosis
