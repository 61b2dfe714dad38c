// Work that queues for one thing waits in its lanes, and not on threads.
#include "adaptive_rig.hpp"
#include "os/wait_cause.hpp"

#include <sys/syscall.h>

namespace poolwatch::simulator::adaptive_tests {
namespace {

const Bottleneck mutex{.is_mutex = true};

Stage use(Duration time, double sigma = 0) { return hold(0, {time, sigma}); }

TEST(Containment, HoldsALockToAFewThreadsAndKeepsItBusy) {
  const std::pair<int, Duration> loads[] = {{150, 10ms}, {28, 50ms}, {1000, 2ms}, {500, 10ms}, {10, 200ms}};
  for (const Bottleneck& lock : {mutex, Bottleneck()}) {
    for (const auto& [rate, length] : loads) {
      SCOPED_TRACE(testing::Message() << rate << " a second of " << ms(length) << " ms, " << lock.is_mutex);
      Simulator pool(scenario(evenly(rate, {use(length)}), {lock}));
      const Stretch run(pool, 10s);
      // With no address to go by, it takes 150 ms of arrivals to see the waits grow.
      EXPECT_LE(peak_threads(pool), lock.is_mutex ? 40 : 64);
      EXPECT_GE(run.per_second(), 0.94 * (1s / length));
      EXPECT_LE(run.p99(bystander), 5);
    }
  }
}

/// Sorted, over nine seeds. 2,000 requests wait at the end of each.
std::vector<int> peaks_behind_random_holds(const Bottleneck& lock, Stage holding) {
  std::vector<int> peaks;
  for (std::uint32_t seed = 1; seed <= 9; ++seed) {
    Simulator pool(scenario(randomly(200, {holding}), {lock}, seed));
    pool.run_for(20s);
    peaks.push_back(peak_threads(pool));
  }
  std::ranges::sort(peaks);
  return peaks;
}

TEST(Containment, HoldsALockThatIsHeldForRandomTimes) {
  EXPECT_LE(peaks_behind_random_holds(mutex, use(9ms, 0.5)).back(), 128);
  // In a heavy tail, a long hold passes for a stall, and chance can hide a trend in the waits.
  for (const Bottleneck& lock : {mutex, Bottleneck()}) {
    const std::vector<int> peaks = peaks_behind_random_holds(lock, use(6ms, 1));
    EXPECT_LE(peaks[peaks.size() / 2], 64);
    EXPECT_LE(peaks.back(), 320);
  }
}

TEST(Containment, HoldsALockBehindAnAwaitOrAComputation) {
  for (const Stage& before : {pause({100ms}, Blocking::await), compute({2ms})}) {
    Simulator pool(scenario(evenly(150, {before, use(10ms)}), {mutex}));
    const Stretch run(pool, 15s);
    EXPECT_LE(peak_threads(pool), 64);
    EXPECT_GE(run.per_second(), 88);
    EXPECT_LE(run.p99(bystander), 5);
  }
}

TEST(Containment, FindsADependencyThatAdmitsSoManyAtATime) {
  for (const int permits : {3, 10, 25, 60}) {
    SCOPED_TRACE(permits);
    Simulator pool(scenario(evenly(40 * permits, {use(50ms)}), {{.capacity = permits}}));
    pool.run_for(6s);
    EXPECT_GE(Stretch(pool, 8s).per_second(), 0.9 * 20 * permits);
    EXPECT_LE(pool.snapshot().routes[loaded].in_flight, 3 * permits + 8);
  }
}

TEST(Containment, ManyRoutesBehindOneThingShareOneLimit) {
  for (const Bottleneck& shared : {Bottleneck{.capacity = 10}, mutex}) {
    Scenario load{.resources = {shared}, .routes = {randomly(50, {call(100ms)})}};
    load.routes.resize(201, randomly(2, {use(shared.capacity * 5ms)}));
    Simulator pool(load);
    EXPECT_LE(Stretch(pool, 8s).p99(), 105);
    EXPECT_LE(peak_threads(pool), 256);
    EXPECT_GE(pool.snapshot().resources[0].held_time, 0.95 * shared.capacity * 8s);
  }
}

TEST(Containment, OneLanesLockDoesNotHoldBackAnotherLanesWaits) {
  Simulator pool(scenario(evenly(150, {use(10ms)}), {mutex}));
  pool.set_traffic(other, evenly(200, {call(100ms)}));
  EXPECT_LE(Stretch(pool, 8s).p99(other), 110);
  EXPECT_LE(peak_threads(pool), 64);
}

TEST(Containment, EndsWhenTheDependencyRecovers) {
  Simulator pool(scenario(evenly(200, {use(50ms)}), {Bottleneck()}));
  pool.run_for(10s);
  ASSERT_GT(limit_of(pool), 0);
  pool.set_capacity(0, 1000);
  pool.run_for(6s);
  EXPECT_LE(Stretch(pool, 1s).p99(), 60);
  EXPECT_EQ(limit_of(pool), 0);
}

TEST(Containment, GivesWayWhenNothingFinishes) {
  Simulator pool(scenario(evenly(120, {use(10ms)}), {mutex}));
  pool.run_for(3s);
  ASSERT_GT(limit_of(pool), 0);
  pool.set_traffic(loaded, {.stages = {call(1h)}});  // As if they waited for the last of them.
  pool.burst(loaded, 900);
  pool.run_for(2s);
  EXPECT_EQ(pool.snapshot().routes[loaded].blocked, 900);
}

TEST(Containment, ALimitDoesNotOutlastAnIdlePool) {
  Simulator pool({.resources = {mutex}, .routes = {evenly(150, {use(10ms)})}});
  pool.run_for(1s);
  ASSERT_GT(limit_of(pool), 0);
  pool.set_traffic(loaded, {.stages = {call(100ms)}});
  pool.run_for(3s);
  pool.burst(loaded, 200);
  EXPECT_LE(Stretch(pool, 1s).p99(), 140);
}

TEST(WaitCause, IsReadFromTheSystemCallAndItsFirstArgument) {
  using Kind = os::WaitCause::Kind;
  const auto in_call = [](long number) {
    return os::WaitCause::parse(std::to_string(number) + " 0x55d0c0a4e060 0x80 0x2");
  };
  EXPECT_EQ(in_call(SYS_futex).kind, Kind::futex);
  EXPECT_EQ(in_call(SYS_futex).address, 0x55d0c0a4e060);
  EXPECT_EQ(in_call(SYS_clock_nanosleep).kind, Kind::timer);
  EXPECT_EQ(in_call(SYS_read).kind, Kind::other);
  for (const char* unclear : {"", "-1 0x7ffd 0x7f12", "x"}) {
    EXPECT_EQ(os::WaitCause::parse(unclear).kind, Kind::other) << unclear;
  }
}

}  // namespace
}  // namespace poolwatch::simulator::adaptive_tests
