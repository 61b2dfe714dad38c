#include "relief/narration.hpp"

#include <gmock/gmock.h>

#include "diagnosis/changes.hpp"

namespace poolwatch::dotnet::relief {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Optional;

Progress with_delay(Duration delay) {
  return {.report = {.original_min_threads = 2,
                     .limits = {64, 32767},
                     .threads = 1200,
                     .busy = 50,
                     .queue_delay = delay},
          .cap = {5000}};
}

TEST(ReliefNarration, CallsAPoolStarvedOnlyIfWorkWaits) {
  const Stacks stacks{{{.count = 50, .site = Site{"Get", "Shop.cs", 15}, .waits_for = WaitsFor()}}};
  EXPECT_EQ(describe_pool("Shop", with_delay(1s), &stacks),
            "Shop is starved: 50 of 50 workers are blocked in Get (Shop.cs:15).");
  EXPECT_EQ(describe_pool("Shop", with_delay(1ms), &stacks),
            "Shop: 50 of 50 workers are blocked in Get (Shop.cs:15).");
  EXPECT_EQ(describe_pool("Shop", with_delay(1ms), nullptr), "Shop has no work waiting.");
}

TEST(ReliefNarration, TellsOfADrainOnlyAfterABacklog) {
  const Diagnosis none{.verdict = Verdict::unknown};
  ProgressNarrator calm;
  EXPECT_EQ(calm.tell(500ms, with_delay(1ms), none), std::nullopt);
  ProgressNarrator starved;
  EXPECT_EQ(starved.tell(500ms, with_delay(1s), {.verdict = Verdict::healthy}), std::nullopt);
  EXPECT_EQ(starved.tell(900ms, with_delay(1ms), none), "drained after 0.9 s, with 1,200 threads");
  EXPECT_EQ(starved.tell(1s, with_delay(1ms), {.verdict = Verdict::starved}), std::nullopt);
  EXPECT_EQ(starved.tell(5s, with_delay(1ms), {.verdict = Verdict::compensating}),
            "compensating, with 1,200 threads");
  EXPECT_EQ(starved.tell(9s, with_delay(1ms), {.verdict = Verdict::compensating}), std::nullopt);
}

TEST(ReliefNarration, TellsOfFullProcessorsOnceAndNotInPassing) {
  Progress full = with_delay(1s);
  full.report.are_processors_full = true;
  HindranceNarrator narrator;
  EXPECT_EQ(narrator.tell(1000ms, full), std::nullopt);
  EXPECT_EQ(narrator.tell(1500ms, with_delay(1s)), std::nullopt);
  EXPECT_EQ(narrator.tell(2000ms, full), std::nullopt);
  EXPECT_THAT(narrator.tell(3000ms, full), Optional(HasSubstr("the processors are full")));
  EXPECT_EQ(narrator.tell(4000ms, full), std::nullopt);
}

TEST(ReliefNarration, WarnsOfStarvationOnlyUnderLoad) {
  Progress progress = with_delay(1ms);
  progress.ending = Ending::released;
  EXPECT_THAT(describe_ending(progress), HasSubstr("ForceMinWorkerThreads=0x46"));
  progress.report.busy = 0;
  EXPECT_EQ(describe_ending(progress), "The minimum is back at 2.");
}

TEST(ReliefChanges, AreTheBeginningEachDoublingAndTheEnd) {
  const auto relieved = [](int minimum) {
    return Observation{.min_threads = minimum, .relief = Relief{minimum, 2}};
  };
  const Observation plain{.min_threads = 2};
  diagnosis::ReliefAnnouncer announcer;
  EXPECT_EQ(announcer.announce(plain), std::nullopt);
  EXPECT_EQ(announcer.announce(relieved(100)), "Relief began: the minimum was 2, and is 100");
  EXPECT_EQ(announcer.announce(relieved(150)), std::nullopt);
  EXPECT_EQ(announcer.announce(relieved(50)), "Relief moved the minimum from 100 to 50");
  EXPECT_EQ(announcer.announce(plain), "Relief ended: the minimum is 2");
  EXPECT_EQ(diagnosis::describe_new_limits(relieved(100), relieved(101)), std::nullopt);
  EXPECT_EQ(diagnosis::ReliefAnnouncer().announce(relieved(25)),
            "Relief is under way: the minimum was 2, and is 25");
}

}  // namespace
}  // namespace poolwatch::dotnet::relief
