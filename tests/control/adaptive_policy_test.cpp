#include <gtest/gtest.h>

#include "adaptive_simulator.hpp"

namespace adaptive_simulation {
namespace {

using namespace std::chrono_literals;

Step compute(Duration length) { return {Step::Kind::compute, length}; }
Step sleep_for(Duration length) { return {Step::Kind::sleep, length}; }
Step await(Duration length) { return {Step::Kind::await, length}; }
Step use_dependency(Duration length) { return {Step::Kind::use_dependency, length}; }

constexpr std::size_t loaded = 0, bystander = 1, other = 2;

Simulator with_bystander(unsigned seed = 1) {
  Simulator pool(seed);
  pool.set_load(bystander, {{compute(100us)}, 20});
  return pool;
}

double ms(Duration time) { return std::chrono::duration<double, std::milli>(time).count(); }

TEST(AdaptivePolicy, SettlesNearLittlesLawAtAnyRateAndDuration) {
  const std::pair<int, Duration> loads[] = {{200, 100ms},   {500, 400ms}, {2000, 5ms}, {20, 2s},
                                            {6000, 1500us}, {50, 20ms},   {3000, 50ms}};
  for (const auto& [rate, length] : loads) {
    SCOPED_TRACE(testing::Message() << rate << " a second of " << ms(length) << " ms");
    Simulator pool = with_bystander();
    pool.set_load(loaded, {{sleep_for(length)}, 1.0 * rate});
    const auto outcome = pool.run_for(5s);
    const double needed = rate * ms(length) / 1000;
    EXPECT_LE(outcome[loaded].peak_threads, 1.2 * needed + 10);
    EXPECT_LE(ms(outcome[loaded].p99), ms(length) + 10);
    EXPECT_LE(ms(outcome[bystander].p99), 5);
  }
}

TEST(AdaptivePolicy, KeepsUpWithRandomArrivalsAndLengths) {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    Simulator pool = with_bystander(seed);
    pool.set_load(loaded, {{sleep_for(100ms)}, 200, true});
    pool.run_for(2s);
    const Outcome outcome = pool.run_for(8s)[loaded];
    EXPECT_NEAR(outcome.per_second, 200, 20);
    EXPECT_LE(ms(outcome.p99), 560);  // The lengths alone have a p99 of 460.
    EXPECT_LE(outcome.peak_threads, 60);
  }
}

TEST(AdaptivePolicy, ShrinksAndLiftsTheLimitAfterwards) {
  Simulator pool;
  pool.set_load(loaded, {{sleep_for(100ms)}, 500});
  EXPECT_GE(pool.run_for(1s)[loaded].peak_threads, 50);
  EXPECT_GT(pool.limit(loaded), 0);
  pool.set_load(loaded, {});
  pool.run_for(21s);
  EXPECT_EQ(pool.threads(), 2);
  EXPECT_EQ(pool.limit(loaded), 0);
}

TEST(AdaptivePolicy, GivesComputationNoThreadsAndNoLimit) {
  Simulator pool = with_bystander();
  pool.set_load(loaded, {{compute(10ms)}, 300});
  const auto outcome = pool.run_for(3s);
  EXPECT_EQ(outcome[loaded].peak_threads, 2);
  EXPECT_EQ(pool.limit(loaded), 0);
  EXPECT_LE(ms(outcome[bystander].p99), 12);
}

TEST(AdaptivePolicy, GivesAwaitingWorkNoThreadsAndNoLimit) {
  Simulator pool;
  pool.set_load(loaded, {{await(100ms), compute(100us)}, 1000});
  const Outcome outcome = pool.run_for(2s)[loaded];
  EXPECT_EQ(outcome.peak_threads, 2);
  EXPECT_EQ(pool.limit(loaded), 0);
  EXPECT_LE(ms(outcome.p99), 105);
}

TEST(AdaptivePolicy, SharesTheProcessorsByTimeNotByItems) {
  Simulator pool;
  pool.set_load(loaded, {{compute(20ms)}, 200});
  pool.set_load(other, {{compute(1ms)}, 3000});
  const auto outcome = pool.run_for(4s);
  EXPECT_NEAR(outcome[loaded].per_second, 50, 5);
  EXPECT_NEAR(outcome[other].per_second, 1000, 100);
}

TEST(AdaptivePolicy, StopsAtTheProcessorsWhenWorkComputesAndThenBlocks) {
  Simulator pool = with_bystander();
  pool.set_load(loaded, {{compute(5ms), sleep_for(50ms)}, 600});
  const auto outcome = pool.run_for(4s);
  EXPECT_GE(outcome[loaded].per_second, 300);  // The processors allow 400.
  EXPECT_LE(outcome[loaded].peak_threads, 40);
  EXPECT_LE(ms(outcome[bystander].p99), 15);
}

TEST(AdaptivePolicy, ContainsALock) {
  const std::pair<int, Duration> loads[] = {{150, 10ms}, {28, 50ms}, {1000, 2ms}, {500, 10ms}, {10, 200ms}};
  for (const auto& [rate, length] : loads) {
    SCOPED_TRACE(testing::Message() << rate << " a second of " << ms(length) << " ms");
    Simulator pool = with_bystander();
    pool.set_load(loaded, {{use_dependency(length)}, 1.0 * rate});
    const auto outcome = pool.run_for(15s);
    EXPECT_LE(outcome[loaded].peak_threads, 40);
    EXPECT_GE(outcome[loaded].per_second, 0.94 * (1s / length));
    EXPECT_LE(ms(outcome[bystander].p99), 5);
  }
}

TEST(AdaptivePolicy, ContainsALockThatIsHeldForRandomTimes) {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    Simulator pool(seed);
    pool.set_load(loaded, {{use_dependency(10ms)}, 200, true});
    EXPECT_LE(pool.run_for(20s)[loaded].peak_threads, 128) << "seed " << seed;  // Of 2,000 that wait.
  }
}

TEST(AdaptivePolicy, ContainsALockBehindAnAwaitOrAComputation) {
  for (const Step before : {await(100ms), compute(2ms)}) {
    Simulator pool = with_bystander();
    pool.set_load(loaded, {{before, use_dependency(10ms)}, 150});
    const auto outcome = pool.run_for(15s);
    EXPECT_LE(outcome[loaded].peak_threads, 64);
    EXPECT_GE(outcome[loaded].per_second, 88);
    EXPECT_LE(ms(outcome[bystander].p99), 5);
  }
}

TEST(AdaptivePolicy, FindsADependencyThatAdmitsSoManyAtATime) {
  for (const int permits : {3, 10, 25, 60}) {
    SCOPED_TRACE(permits);
    Simulator pool;
    pool.set_permits(permits);
    pool.set_load(loaded, {{use_dependency(50ms)}, 40.0 * permits});
    pool.run_for(6s);
    const Outcome outcome = pool.run_for(8s)[loaded];
    EXPECT_GE(outcome.per_second, 0.9 * 20 * permits);
    EXPECT_LE(outcome.mean_in_flight, 2 * permits + 4);
  }
}

TEST(AdaptivePolicy, FollowsADependencyThatRecovers) {
  Simulator pool;
  pool.set_load(loaded, {{use_dependency(50ms)}, 200});
  pool.run_for(10s);
  pool.set_permits(1000);
  pool.run_for(4s);
  EXPECT_LE(ms(pool.run_for(1s)[loaded].p99), 60);
}

TEST(AdaptivePolicy, FollowsADependencyThatGetsSlower) {
  for (const double slowdown : {2, 5, 30}) {
    Simulator pool;
    pool.set_permits(1000);
    pool.set_load(loaded, {{use_dependency(20ms)}, 300});
    pool.run_for(2s);
    pool.set_slowdown(slowdown);
    pool.run_for(7s);
    EXPECT_LE(ms(pool.run_for(1s)[loaded].p99), 20 * slowdown + 10) << slowdown << " times slower";
  }
}

TEST(AdaptivePolicy, FollowsALoadThatRisesTenfold) {
  Simulator pool;
  pool.set_load(loaded, {{sleep_for(100ms)}, 100});
  pool.run_for(2s);
  pool.set_load(loaded, {{sleep_for(100ms)}, 1000});
  pool.run_for(3s);
  EXPECT_LE(ms(pool.run_for(1s)[loaded].p99), 110);
}

TEST(AdaptivePolicy, OneLanesLockDoesNotHoldBackAnotherLanesSleeps) {
  Simulator pool = with_bystander();
  pool.set_load(loaded, {{use_dependency(10ms)}, 150});
  pool.set_load(other, {{sleep_for(100ms)}, 200});
  const auto outcome = pool.run_for(8s);
  EXPECT_LE(ms(outcome[other].p99), 110);
  EXPECT_LE(outcome[other].peak_threads, 64);
}

TEST(AdaptivePolicy, ServesBlockingWorkBesideAnOverloadOfComputation) {
  Simulator pool;
  pool.set_load(loaded, {{sleep_for(100ms)}, 200});
  pool.set_load(other, {{compute(10ms)}, 300});
  const auto outcome = pool.run_for(5s);
  EXPECT_LE(ms(outcome[loaded].p99), 150);
  EXPECT_LE(outcome[loaded].peak_threads, 40);
}

TEST(AdaptivePolicy, ALimitedLaneThatWaitsForItsOwnQueuedItemGrowsUntilItRuns) {
  Simulator pool;
  pool.set_load(loaded, {{use_dependency(10ms)}, 120});
  pool.run_for(3s);
  ASSERT_LE(pool.limit(loaded), 32);
  pool.set_load(loaded, {});
  pool.post(loaded, {{Step::Kind::wait_for_signal}}, 900);
  pool.post(loaded, {{Step::Kind::signal}}, 1);
  EXPECT_GE(pool.run_for(2s)[loaded].completed, 901);
}

TEST(AdaptivePolicy, KeepsRoomForBurstsThatRepeat) {
  Simulator pool;
  for (int burst = 0; burst < 10; ++burst) {
    pool.post(loaded, {sleep_for(100ms)}, 200);
    EXPECT_LE(ms(pool.run_for(500ms)[loaded].p99), 140) << "burst " << burst;
  }
}

TEST(LaneLimiter, ASpellDoesNotOutlastATimeWithNoSamples) {
  poolwatch::control::LaneLimiter limiter;
  limiter.step(1ms, {.in_flight = 4, .asleep = 4}, 2);
  ASSERT_EQ(limiter.step(2ms, {.in_flight = 3, .finished = 1, .asleep = 3}, 2), 13);
  EXPECT_EQ(limiter.step(2s, {.waiting = 200, .in_flight = 2, .finished = 4, .asleep = 2}, 2),
            poolwatch::control::unbounded);
}

TEST(AdaptivePolicy, StartsABurstOfSleepsAtOnce) {
  Simulator pool;
  pool.post(loaded, {sleep_for(1s)}, 500);
  EXPECT_EQ(pool.run_for(1100ms)[loaded].completed, 500);
}

}  // namespace
}  // namespace adaptive_simulation
