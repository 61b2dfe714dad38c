#include <gmock/gmock.h>

#include <atomic>

#include "native/pool_source.hpp"
#include "sampling/watchlist.hpp"
#include "support/waiting.hpp"

namespace poolwatch::diagnosis {
namespace {

using namespace std::chrono_literals;

class ScriptedSource final : public Source {
 public:
  explicit ScriptedSource(std::string name) : Source({.name = std::move(name)}) {}

  Observation observe(Depth /*depth*/) override {
    if (throws) throw std::runtime_error("the socket is closed");
    if (hangs) gate.wait();
    return {.threads = 3};
  }

  std::atomic<bool> throws = false;
  std::atomic<bool> hangs = false;
  testing::Gate gate;
};

TEST(FaultySource, OneThatThrowsOrHangsCostsOnlyItself) {
  sampling::Watchlist sources;
  const auto throwing = std::make_shared<ScriptedSource>("throwing");
  const auto hanging = std::make_shared<ScriptedSource>("hanging");
  sources.add(throwing);
  sources.add(hanging);
  sources.add(std::make_shared<ScriptedSource>("sound"));
  throwing->throws = hanging->hangs = true;

  std::vector<Snapshot> now;
  const auto answering = [&] {
    now = sources.snapshots();
    return std::ranges::count_if(now, [](const Snapshot& one) { return one.pool.has_value(); });
  };
  ASSERT_TRUE(testing::eventually([&] { return answering() == 1; }));
  EXPECT_EQ(now[0].findings.diagnosis.summary, "Unknown: the socket is closed.");
  EXPECT_THAT(now[1].findings.diagnosis.summary, ::testing::HasSubstr("has not answered"));
  EXPECT_EQ(now[2].findings.diagnosis.verdict, Verdict::healthy);

  throwing->throws = hanging->hangs = false;
  hanging->gate.open();
  EXPECT_TRUE(testing::eventually([&] { return answering() == 3; }));
}

TEST(FaultySource, APoolThatHasEndedLeavesTheListAndFreesItsName) {
  sampling::Watchlist sources;
  for (int i = 0; i < 2; ++i) {
    const ThreadPool pool({.name = "batch"});
    sources.add(native::make_pool_source(pool));
    EXPECT_EQ(sources.snapshots().size(), 1);
  }
  EXPECT_TRUE(testing::eventually([&] { return sources.snapshots().empty(); }));
}

TEST(FaultySource, AStepOfTheSystemsClockIsFollowedInBothDirections) {
  std::atomic<Duration> set_by{};
  const sampling::Sampler sampler(std::make_shared<ScriptedSource>("sound"), {.read_clocks = [&] {
                                    sampling::WallClock::Readings readings =
                                        sampling::WallClock::read_system();
                                    readings.wall += set_by.load();
                                    return readings;
                                  }});
  ASSERT_TRUE(testing::eventually([&] { return !sampler.timeline().history.empty(); }));
  const Time first = sampler.timeline().history.front().time;
  for (const Duration step : {-1h, 24h}) {
    set_by = step;
    EXPECT_TRUE(testing::eventually([&] { return sampler.timeline().history.front().time == first + step; }));
  }
}

}  // namespace
}  // namespace poolwatch::diagnosis
