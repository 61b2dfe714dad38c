// Work that scales gets its threads at once, and only the processors bound it.
#include "adaptive_rig.hpp"

namespace poolwatch::simulator::adaptive_tests {
namespace {

TEST(AdaptivePolicy, SettlesNearLittlesLawAtAnyRateAndDuration) {
  const std::pair<int, Duration> loads[] = {{200, 100ms},   {500, 400ms}, {2000, 5ms}, {20, 2s},
                                            {6000, 1500us}, {50, 20ms},   {3000, 50ms}};
  for (const auto& [rate, length] : loads) {
    SCOPED_TRACE(testing::Message() << rate << " a second of " << ms(length) << " ms");
    Simulator pool(scenario(evenly(rate, {call(length)})));
    const Stretch run(pool, 5s);
    EXPECT_LE(peak_threads(pool), 1.2 * rate * ms(length) / 1000 + 10);
    EXPECT_LE(run.p99(), ms(length) + 10);
    EXPECT_LE(run.p99(bystander), 5);
  }
}

TEST(AdaptivePolicy, ShrinksAfterwards) {
  Simulator pool(scenario(evenly(500, {call(100ms)})));
  pool.run_for(1s);
  EXPECT_GE(peak_threads(pool), 50);
  pool.set_traffic(loaded, {});
  pool.run_for(21s);
  EXPECT_EQ(pool.snapshot().threads, 2);
}

TEST(AdaptivePolicy, FollowsALoadThatRisesTwentyfoldWithNoDelay) {
  Simulator pool(scenario(randomly(20, {call(500ms)})));
  pool.run_for(5s);
  pool.set_traffic(loaded, randomly(400, {call(500ms)}));
  EXPECT_LE(Stretch(pool, 5s).p99(), 505);
  EXPECT_LE(peak_threads(pool), 260);
}

TEST(AdaptivePolicy, HitsDoNotWaitForTheMissesOfAColdCache) {
  const auto missing = [](double share) {
    return randomly(300, {call(1ms), with_chance(share, call(500ms))});
  };
  Simulator pool(scenario(missing(0.02)));
  pool.run_for(4s);
  pool.set_traffic(loaded, missing(0.6));
  const Stretch run(pool, 4s);
  EXPECT_LE(run.percentile(35), 5);
  EXPECT_LE(run.p99(), 506);
}

TEST(AdaptivePolicy, ADependencyThatGetsSlowerIsNoConvoy) {
  for (const int slowdown : {2, 5, 30}) {
    Simulator pool(scenario(randomly(300, {call(20ms)})));
    pool.run_for(2s);
    pool.set_traffic(loaded, randomly(300, {call(slowdown * 20ms)}));
    EXPECT_LE(Stretch(pool, 4s).p99(), 20 * slowdown + 10) << slowdown << " times slower";
  }
}

TEST(AdaptivePolicy, StartsBurstsAtOnce) {
  Simulator pool(scenario({.stages = {call(100ms)}}));
  for (int burst = 0; burst < 10; ++burst) {
    pool.burst(loaded, 200);
    EXPECT_LE(Stretch(pool, 500ms).p99(), 140) << "burst " << burst;
  }
}

TEST(AdaptivePolicy, GivesComputationNoThreadsAndNoLimit) {
  Simulator pool(scenario(evenly(300, {compute({10ms})})));
  EXPECT_LE(Stretch(pool, 3s).p99(bystander), 12);
  EXPECT_EQ(peak_threads(pool), 2);
  EXPECT_EQ(limit_of(pool), 0);
}

TEST(AdaptivePolicy, GivesAwaitingWorkNoThreadsAndNoLimit) {
  Simulator pool(scenario(evenly(1000, {pause({100ms}, Blocking::await), compute({100us})})));
  EXPECT_LE(Stretch(pool, 2s).p99(), 105);
  EXPECT_EQ(peak_threads(pool), 2);
  EXPECT_EQ(limit_of(pool), 0);
}

TEST(AdaptivePolicy, SharesTheProcessorsByTimeNotByItems) {
  Simulator pool(scenario(evenly(200, {compute({20ms})})));
  pool.set_traffic(other, evenly(3000, {compute({1ms})}));
  const Stretch run(pool, 4s);
  EXPECT_NEAR(run.per_second(), 50, 5);
  EXPECT_NEAR(run.per_second(other), 1000, 100);
}

TEST(AdaptivePolicy, StopsAtFullProcessorsWhetherWorkComputesBeforeOrAfterItsWait) {
  const Stage work = compute({10ms}), wait = call(50ms);
  for (const auto& stages : {std::vector{work, wait}, std::vector{wait, work}}) {
    Scenario load = scenario(randomly(280, stages));
    Simulator pool(load);
    const Stretch run(pool, 8s);
    EXPECT_GE(run.per_second(), 185);  // The processors allow 200.
    EXPECT_LE(peak_threads(pool), 48);
    load.min_threads = load.max_threads = 16;
    Simulator fixed(load);
    EXPECT_LE(run.p99(bystander), Stretch(fixed, 8s).p99(bystander) + 25);
  }
}

TEST(AdaptivePolicy, WorkThatWaitsAndThenComputesIsNotHeldBackBelowCapacity) {
  Scenario load = scenario(randomly(140, {call(50ms), compute({10ms})}));
  Simulator adaptive(load);
  load.min_threads = load.max_threads = 16;
  Simulator fixed(load);
  EXPECT_LE(Stretch(adaptive, 10s).p99(), 1.25 * Stretch(fixed, 10s).p99());
}

TEST(AdaptivePolicy, ServesBlockingWorkBesideAnOverloadOfComputation) {
  Simulator pool(scenario(evenly(200, {call(100ms)})));
  pool.set_traffic(other, evenly(300, {compute({10ms})}));
  EXPECT_LE(Stretch(pool, 5s).p99(), 150);
  EXPECT_LE(peak_threads(pool), 40);
}

}  // namespace
}  // namespace poolwatch::simulator::adaptive_tests
