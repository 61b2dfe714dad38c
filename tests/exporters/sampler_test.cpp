#include <gmock/gmock.h>
#include <poll.h>

#include <atomic>
#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "exporters/scrape.hpp"
#include "formats/bodies.hpp"
#include "native/pool_source.hpp"
#include "sampling/sampler.hpp"
#include "support/waiting.hpp"

namespace poolwatch::diagnosis {
namespace {

using testing::eventually;
using testing::Gate;

bool reaches(sampling::Sampler& sampler, Verdict verdict) {
  return eventually([&] { return sampler.snapshot().findings.diagnosis.verdict == verdict; });
}

boost::json::value status_of(sampling::Sampler& sampler) {
  return boost::json::parse(formats::status_body(sampler.snapshot()));
}

TEST(Sampler, ADeadlockAtTheMaximumIsNamedAndEndsWhenTheMaximumIsRaised) {
  std::atomic<int> ended = 0;
  Promise<> promise;
  ThreadPool pool({.min_threads = 2, .max_threads = 16, .processor_count = 2});
  sampling::Sampler sampler(native::make_pool_source(pool));
  for (int i = 0; i < 40; ++i) {
    pool.post([&, task = promise.task()] {
      task.get();
      ++ended;
    });
  }
  pool.post([&] { promise.set_value(); });

  EXPECT_TRUE(reaches(sampler, Verdict::at_max_threads));
  const auto status = status_of(sampler);
  EXPECT_EQ(status.at_pointer("/culprit/lane"), "default");
  EXPECT_THAT(status.at("summary").as_string().c_str(), ::testing::HasSubstr("sampler_test.cpp:"));
  EXPECT_EQ(status.at("threads_needed"), 41);

  pool.set_max_threads(64);
  EXPECT_TRUE(eventually([&] { return ended == 40; }));
  EXPECT_TRUE(reaches(sampler, Verdict::healthy));
}

TEST(Sampler, AStallLeavesOneEpisodeThatSparesTheIdleReader) {
  Gate stall;
  Gate input;
  ThreadPool pool({.policy = Policy::dotnet, .processor_count = 2});
  sampling::Sampler sampler(
      native::make_pool_source(pool, {.lane_origins = {{"reports\xff", "shop.toml:12"}}}));
  pool.lane("reader").run([&] { pool.run_long([&] { input.wait(); }); }).get();
  const Time before = std::chrono::system_clock::now();
  for (int i = 0; i < 400; ++i) pool.lane("reports\xff").post([&] { stall.wait(); });
  EXPECT_TRUE(reaches(sampler, Verdict::starved));
  stall.open();
  EXPECT_TRUE(eventually([&] { return !sampler.timeline().episodes.back().ongoing; }));
  input.open();

  const auto episodes =
      boost::json::parse(formats::episodes_body(sampler.timeline().episodes)).at("episodes").as_array();
  ASSERT_EQ(episodes.size(), 1);
  EXPECT_EQ(episodes[0].at("verdict"), "starved");
  EXPECT_EQ(episodes[0].at_pointer("/culprit/lane"), "reports\\xff");
  EXPECT_EQ(episodes[0].at_pointer("/culprit/origin"), "shop.toml:12");
  EXPECT_GE(episodes[0].at("duration_ms").as_int64(), 700);
  EXPECT_GT(sampler.timeline().episodes[0].end, before);
  EXPECT_THAT(episodes[0].at_pointer("/samples/verdict").as_array(), ::testing::Contains("starved"));
}

TEST(Sampler, EveryScrapeOfADeepQueueIsExact) {
#ifdef __SANITIZE_THREAD__
  constexpr int workers = 50;  // A thread costs the sanitizer megabytes.
#else
  constexpr int workers = 500;
#endif
  Gate gate;
  ThreadPool pool({.min_threads = workers, .max_threads = workers});
  const Collector collector(pool);
  for (int i = 0; i < workers + 50'000; ++i) pool.post([&] { gate.wait(); });
  EXPECT_TRUE(eventually([&] { return gate.arrivals() == workers && pool.stats().blocked == workers; }));
  for (int i = 0; i < 10; ++i) {
    const std::string text = scrape(collector);
    EXPECT_EQ(value_of(text, R"(dotnet_thread_pool_queue_length{pool="default"})"), 50'000);
    EXPECT_EQ(value_of(text, R"(dotnet_thread_pool_thread_count{pool="default"})"), workers);
  }
  gate.open();
}

TEST(Sampler, ReadingTheStatusInterruptsNoHandler) {
  std::atomic<bool> done = false;
  std::atomic<int> caught = 0;
  std::atomic<int> interrupted = 0;
  ThreadPool pool;
  sampling::Sampler sampler(native::make_pool_source(pool));
  for (int i = 0; i < 4; ++i) {
    pool.post([&] {
      while (!done) {
        try {
          if (poll(nullptr, 0, 5) < 0) ++interrupted;
          throw std::runtime_error("expected");
        } catch (const std::runtime_error&) {
          ++caught;
        }
      }
    });
  }
  EXPECT_TRUE(eventually([&] { return status_of(sampler).at("verdict") != "healthy" && caught > 400; }));
  done = true;
  pool.shutdown();
  EXPECT_EQ(interrupted, 0);
}

TEST(Sampler, HistoryCanBeFetchedPieceByPiece) {
  const ThreadPool pool;
  sampling::Sampler sampler(native::make_pool_source(pool));
  const auto times = [&](std::int64_t since) {
    return boost::json::parse(formats::history_body(sampler.timeline(), since))
        .at_pointer("/samples/time_ms")
        .as_array();
  };
  ASSERT_TRUE(eventually([&] { return times(0).size() >= 2; }));
  const boost::json::array all = times(0);
  EXPECT_EQ(times(all[0].as_int64()).front(), all[1]);
}

}  // namespace
}  // namespace poolwatch::diagnosis
