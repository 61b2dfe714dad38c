#include "sampling/endings.hpp"

#include <gmock/gmock.h>

#include <atomic>

#include "formats/catalog.hpp"
#include "sampling/sampler.hpp"
#include "support/waiting.hpp"

namespace poolwatch::sampling {
namespace {

using namespace std::chrono_literals;

Ending ending_of(std::string name, Verdict verdict, Duration trouble = 30s) {
  return {.last = {.source = {.name = std::move(name)}, .findings = {.diagnosis = {.verdict = verdict}}},
          .episode = Episode{.end = Time(trouble)}};
}

std::vector<std::string> names_of(const std::vector<Ending>& endings) {
  std::vector<std::string> names;
  names.reserve(endings.size());
  for (const Ending& ending : endings) names.push_back(ending.last.source.name);
  return names;
}

class EndedSources : public ::testing::Test {
 protected:
  Endings::Clock::time_point now;
  Endings endings{[this] { return now; }};
};

TEST_F(EndedSources, OnlyTroubleIsExportedAndNothingStaysForGood) {
  endings.add(ending_of("calm", Verdict::compensating), {});
  endings.add(ending_of("unjudged", Verdict::unknown), {});
  endings.add(ending_of("crashed", Verdict::starved), {});
  now += 4min;
  EXPECT_THAT(names_of(endings.list()), ::testing::ElementsAre("crashed", "unjudged", "calm"));
  EXPECT_THAT(names_of(endings.exported()), ::testing::ElementsAre("crashed"));
  now += 1min;
  EXPECT_THAT(names_of(endings.list()), ::testing::ElementsAre("crashed"));
  EXPECT_TRUE(endings.exported().empty());
  now += 55min;
  EXPECT_TRUE(endings.list().empty());
  EXPECT_FALSE(endings.find("crashed"));
}

TEST_F(EndedSources, AThousandThatComeAndGoNeitherPileUpNorPushOutACrash) {
  endings.add(ending_of("crashed", Verdict::stuck), {});
  for (int i = 0; i < 1000; ++i) endings.add(ending_of(std::to_string(i), Verdict::healthy), {});
  EXPECT_EQ(endings.list().size(), Endings::most);
  EXPECT_EQ(names_of(endings.list()).front(), "999");
  EXPECT_EQ(names_of(endings.list()).back(), "crashed");
  for (int i = 0; i < 1000; ++i) endings.add(ending_of(std::to_string(i), Verdict::starved), {});
  EXPECT_EQ(endings.exported().size(), Endings::most);
  EXPECT_EQ(names_of(endings.list()).front(), "999");
  EXPECT_EQ(endings.total(), 2001);
}

TEST_F(EndedSources, ACrashLoopHasOneSeriesWithItsLongestTrouble) {
  for (const Duration trouble : {5s, 40s, 2s}) endings.add(ending_of("shop", Verdict::starved, trouble), {});
  formats::Families families(0, {});
  formats::add_ending_metrics(families, endings.total(), endings.exported());
  const auto all = std::move(families).take();
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0].metric.at(0).counter.value, 3);
  ASSERT_EQ(all[1].metric.size(), 1);
  EXPECT_EQ(all[1].metric[0].gauge.value, 40);
}

/// Stands for another process, whose fate the test decides.
class MortalSource final : public Source {
 public:
  enum class Fate { healthy, starved, silent, dead, renamed };

  explicit MortalSource(Fate first)
      : Source({.name = "shop", .kind = SourceKind::dotnet, .period = 10ms}), fate(first) {}

  Observation observe(Depth /*depth*/) override {
    const Fate now = fate;
    if (now == Fate::silent) throw std::runtime_error("it does not answer");
    if (now == Fate::dead) throw ProcessEnded("it has ended");
    if (now == Fate::renamed) throw SourceEnded("it has another name");
    Observation seen{.threads = 2, .process = ProcessStats{.pid = 77}};
    seen.recorded_verdict = now == Fate::starved ? Verdict::starved : Verdict::healthy;
    return seen;
  }

  std::atomic<Fate> fate;
};

class DyingSource : public ::testing::Test {
 protected:
  using enum MortalSource::Fate;

  void meet(MortalSource::Fate fate, Verdict verdict) {
    source->fate = fate;
    ASSERT_TRUE(
        testing::eventually([&] { return sampler.snapshot().findings.diagnosis.verdict == verdict; }));
  }
  bool has_ended(std::uint64_t times) {
    source->fate = dead;
    return testing::eventually([&] { return endings->total() == times; });
  }

  std::atomic<Duration> skipped{};
  const std::shared_ptr<Endings> endings = std::make_shared<Endings>();
  const std::shared_ptr<MortalSource> source = std::make_shared<MortalSource>(silent);
  Sampler sampler{source,
                  {.read_clocks =
                       [this] {
                         const auto [since_boot, wall] = WallClock::read_system();
                         const Duration ahead = skipped;
                         return WallClock::Readings{since_boot + ahead, wall + ahead};
                       },
                   .endings = endings}};
};

TEST_F(DyingSource, KeepsItsVerdictThroughABriefSilenceAndItsPlaceAfterARestart) {
  meet(starved, Verdict::starved);
  meet(silent, Verdict::unknown);
  ASSERT_TRUE(has_ended(1));
  EXPECT_TRUE(endings->list().at(0).is_in_trouble());
  EXPECT_TRUE(endings->list().at(0).episode.value().cut_off);
  EXPECT_EQ(sampler.timeline().changes.back().text, "Process 77 ended");

  meet(healthy, Verdict::healthy);
  ASSERT_TRUE(has_ended(2));
  EXPECT_FALSE(endings->list().at(0).is_in_trouble());
  EXPECT_FALSE(endings->list().at(0).episode) << "That was its predecessor's.";

  meet(healthy, Verdict::healthy);
  ASSERT_TRUE(testing::eventually([&] { return endings->list().size() == 1; }));
  EXPECT_TRUE(endings->list().at(0).is_in_trouble() && endings->list().at(0).is_replaced);
}

TEST_F(DyingSource, HasNoVerdictAfterALongSilence) {
  meet(starved, Verdict::starved);
  meet(silent, Verdict::unknown);
  skipped = 10min;
  ASSERT_TRUE(has_ended(1));
  EXPECT_FALSE(endings->list().at(0).is_in_trouble());
}

TEST_F(DyingSource, LeavesNothingIfItNeverAnsweredOrOnlyChangesItsName) {
  source->fate = dead;
  ASSERT_TRUE(testing::eventually([&] { return sampler.snapshot().failure == "it has ended"; }));
  meet(starved, Verdict::starved);
  source->fate = renamed;
  ASSERT_TRUE(testing::eventually([&] { return sampler.has_ended(); }));
  EXPECT_EQ(endings->total(), 0);
}

}  // namespace
}  // namespace poolwatch::sampling
