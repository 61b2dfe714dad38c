#include <gmock/gmock.h>

#include "recorded.hpp"
#include "trace/providers.hpp"

namespace poolwatch::dotnet {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> events_in_pieces(std::string_view stream, std::size_t piece) {
  std::vector<std::string> events;
  trace::Decoder decoder([&](const trace::Event& event) {
    EXPECT_EQ(event.as<trace::EventsLost>(), nullptr);
    events.push_back(::testing::PrintToString(std::tuple(event.what.index(), event.time.count(), event.thread,
                                                         event.stack ? event.stack->hash : 0)));
  });
  for (std::size_t at = 0; at < stream.size(); at += piece) {
    EXPECT_FALSE(decoder.is_complete());
    decoder.feed(stream.substr(at, piece));
  }
  EXPECT_TRUE(decoder.is_complete());
  return events;
}

Observation last_observation(const std::string& name) {
  analysis::Analysis analysis(1s);
  trace::Instant last{};
  for (const trace::Event& event : events_of(recorded_stream(name))) {
    analysis.add(event);
    if (event.as<trace::CounterRead>() == nullptr) continue;
    last = event.time;
    analysis.add({.time = last, .what = trace::ProcessRead{}});
  }
  return analysis.observe(last);
}

TEST(Nettrace, GivesTheSameEventsHoweverTheStreamIsCut) {
  const std::string stream = recorded_stream("patient-9-stacks");
  const auto whole = events_in_pieces(stream, stream.size());
  EXPECT_GT(whole.size(), 24U);
  for (const std::size_t piece : {1, 7, 4096}) EXPECT_EQ(events_in_pieces(stream, piece), whole);
}

TEST(Nettrace, NoticesEventsThatWereDropped) {
  std::string stream = recorded_stream("patient-9-rundown");
  // A reader passes over a block whose name it does not know.
  stream.replace(stream.rfind("EventBlock"), 5, "Other");
  EXPECT_TRUE(std::ranges::any_of(events_of(stream), &trace::Event::as<trace::EventsLost>));
}

TEST(Nettrace, RefusesAHugeBlockBeforeItHasCome) {
  std::string stream = recorded_stream("patient-9-counters");
  const std::string name = "MetadataBlock\x06";
  stream.resize(stream.find(name) + name.size());
  EXPECT_THROW(events_of(stream + "\x01\x01\x10\x01"), trace::FormatError);
}

TEST(DotnetCounters, AreReadFromEachRuntimeInEitherForm) {
  for (const char* name : {"patient-8-counters", "patient-9-counters", "patient-10-counters",
                           "patient-9-meters", "patient-10-meters"}) {
    const Observation seen = last_observation(name);
    EXPECT_EQ(seen.threads, 24) << name;
    EXPECT_GT(seen.queued, 0);
    EXPECT_EQ(seen.completed, 0U);
    EXPECT_GT(seen.process->assemblies, 50);
    EXPECT_GE(seen.process->timers, 13);  // One for each worker that waits for a task.
    EXPECT_TRUE(seen.gc->paused && seen.gc->collections);
  }
}

TEST(DotnetCounters, AreAskedForAtAnIntervalThatEveryCultureReadsAlike) {
  EXPECT_EQ(trace::event_counters(500ms).arguments, "EventCounterIntervalSec=500E-3");
  EXPECT_EQ(trace::event_counters(2s).arguments, "EventCounterIntervalSec=2");
}

}  // namespace
}  // namespace poolwatch::dotnet
