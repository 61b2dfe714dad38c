#include "poolwatch/probe.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "native/probe_source.hpp"
#include "support/waiting.hpp"

namespace poolwatch::native {
namespace {

using namespace std::chrono_literals;
using testing::eventually;

class Probed : public ::testing::Test {
 protected:
  Observation observe() { return source->observe(Depth::sample); }
  LaneObservation lane() { return observe().lanes.at(0); }

  std::optional<Probe> probe{ProbeOptions{.name = "render"}};
  std::shared_ptr<Source> source = make_probe_source(*probe);
};

TEST_F(Probed, AJobIsQueuedThenRunningThenCompleted) {
  const auto job = probe->wrap([this] { return observe(); });
  EXPECT_EQ(observe().queued, 1);

  const Observation inside = job();
  EXPECT_EQ(inside.queued, 0);
  EXPECT_EQ(inside.workers->running, 1);
  EXPECT_EQ(inside.completed, 0);

  const Observation after = observe();
  EXPECT_EQ(after.workers->active(), 0);
  EXPECT_EQ(after.completed, 1);
}

TEST_F(Probed, WithNoNumberOfThreadsItsLimitsAreUnknown) {
  const Observation seen = observe();
  EXPECT_EQ(source->info().name, "render");
  EXPECT_EQ(source->info().kind, SourceKind::probe);
  EXPECT_EQ(seen.growth, Growth::unknown);
  EXPECT_FALSE(seen.threads || seen.min_threads || seen.max_threads || seen.available);
}

TEST_F(Probed, ArgumentsResultsAndExceptionsPassThrough) {
  int number = 1;
  EXPECT_EQ(&probe->wrap([](int& same) -> int& { return same; })(number), &number);
  EXPECT_EQ(*probe->wrap([](auto owned) { return owned; })(std::make_unique<int>(2)), 2);
  EXPECT_EQ(probe->wrap([owned = std::make_unique<int>(2)]() mutable { return ++*owned; })(), 3);
  EXPECT_EQ(probe->wrap(&std::string::size)(std::string("four")), 4);
  EXPECT_THROW(probe->wrap([] { throw std::range_error("no"); })(), std::range_error);
  EXPECT_EQ(observe().completed, 5);
  EXPECT_EQ(observe().workers->active(), 0);
}

TEST_F(Probed, CopiesAreOneJob) {
  const auto original = probe->wrap([] {});
  const std::function<void()> copy = original;
  std::ignore = std::function<void()>(original);
  EXPECT_EQ(observe().queued, 1);
  copy();
  EXPECT_EQ(observe().queued, 0);
  original();
  EXPECT_EQ(lane().submitted, 2);
  EXPECT_EQ(lane().started, 2);
}

TEST_F(Probed, AJobInsideAnotherHoldsOneWorker) {
  const auto inner = probe->wrap([this] { return lane(); });
  const int line = __LINE__ + 1;
  const auto [in_inner, in_outer] = probe->wrap([&] { return std::pair{inner(), lane()}; })();
  EXPECT_EQ(in_inner.workers.active(), 1);
  EXPECT_EQ(in_inner.origin, "probe_test.cpp:" + std::to_string(line - 2));
  EXPECT_EQ(in_outer.workers.active(), 1);
  EXPECT_EQ(in_outer.origin, "probe_test.cpp:" + std::to_string(line));
}

TEST_F(Probed, TheAgeIsThatOfTheOldestJobInAnyOrder) {
  std::optional oldest(probe->wrap([] {}));
  ASSERT_TRUE(eventually([&] {
    probe->wrap([] {})();
    return *observe().oldest_queued_age > 50ms;
  }));
  const auto before = std::chrono::steady_clock::now();
  const auto newest = probe->wrap([] {});
  oldest.reset();
  const Observation seen = observe();
  EXPECT_EQ(seen.queued, 1);
  EXPECT_LE(*seen.oldest_queued_age, std::chrono::steady_clock::now() - before + 10ms);
}

TEST_F(Probed, JobsAndTheSourceOutliveTheProbe) {
  std::function<int()> job = probe->wrap([&job] {
    job = nullptr;
    std::optional<Probe>(std::in_place).reset();  // The end of any probe frees those that have no job left.
    return 7;
  });
  probe.reset();
  EXPECT_THROW(observe(), SourceEnded);
  source.reset();
  EXPECT_EQ(job(), 7);
}

TEST_F(Probed, TotalsSurviveTheThreadsThatMadeThem) {
  std::vector<std::function<void()>> unrun;
  for (int round = 0; round < 300; ++round) {
    std::thread(probe->wrap([&] { unrun.emplace_back(probe->wrap([] {})); })).join();
  }
  EXPECT_EQ(lane().submitted, 600);
  EXPECT_EQ(lane().completed, 300);
  EXPECT_EQ(lane().queued, 300);
}

TEST_F(Probed, CountsFollowAnySequenceOfCopiesMovesCallsAndDrops) {
  using Job = decltype(probe->wrap(+[] {}));
  std::mt19937 random(1);
  std::vector<std::pair<Job, std::shared_ptr<bool>>> jobs;  // Each with whether its family is queued.
  std::uint64_t calls = 0;
  for (int step = 0; step < 2'000; ++step) {
    if (jobs.size() < 8) jobs.emplace_back(probe->wrap(+[] {}), std::make_shared<bool>(true));
    auto& one = jobs[random() % jobs.size()];
    auto& other = jobs[random() % jobs.size()];
    switch (random() % 4) {
      case 0: one = other; break;
      case 1: std::swap(one, other); break;
      case 2: jobs.erase(jobs.begin() + (&one - jobs.data())); break;
      default:
        one.first();
        *one.second = false;
        ++calls;
    }
    std::set<const bool*> queued;
    for (const auto& [job, is_queued] : jobs) {
      if (*is_queued) queued.insert(is_queued.get());
    }
    const Observation seen = observe();
    ASSERT_EQ(seen.queued, queued.size()) << "at step " << step;
    ASSERT_EQ(seen.completed, calls);
  }
}

TEST(Probe, RefusesBadOptions) {
  EXPECT_THROW(Probe({.name = ""}), std::invalid_argument);
  EXPECT_THROW(Probe({.threads = -1}), std::invalid_argument);
}

}  // namespace
}  // namespace poolwatch::native
