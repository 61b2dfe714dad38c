#include <gtest/gtest.h>

#include "counters.hpp"
#include "recorded.hpp"

namespace poolwatch::dotnet {
namespace {

std::vector<std::string> events_in_pieces(std::string_view stream, std::size_t piece) {
  std::vector<std::string> events;
  NettraceReader reader([&](const Event& event) {
    events.push_back(event.type.provider + std::to_string(event.stack.size()) +
                     std::string(Bytes(event.payload).take(event.payload.size())));
  });
  for (std::size_t at = 0; at < stream.size(); at += piece) {
    EXPECT_FALSE(reader.is_complete());
    reader.feed(stream.substr(at, piece));
  }
  EXPECT_TRUE(reader.is_complete());
  EXPECT_FALSE(reader.has_gaps());
  return events;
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
  NettraceReader reader([](const Event&) {});
  reader.feed(stream);
  EXPECT_TRUE(reader.is_complete());
  EXPECT_TRUE(reader.has_gaps());
}

TEST(Nettrace, RefusesAHugeBlockBeforeItHasCome) {
  std::string stream = recorded_stream("patient-9-counters");
  const std::string name = "MetadataBlock\x06";
  stream.resize(stream.find(name) + name.size());
  EXPECT_THROW(consume<CounterReader>(stream + "\x01\x01\x10\x01"), FormatError);
}

TEST(DotnetCounters, AreReadFromEachRuntime) {
  for (const std::string version : {"8", "9", "10"}) {
    const Counters counters =
        consume<CounterReader>(recorded_stream("patient-" + version + "-counters")).counters();
    EXPECT_GE(counters.ticks, 3U);
    EXPECT_EQ(counters.threads, 24);
    EXPECT_GT(counters.queued, 0);
    EXPECT_EQ(counters.completed, 0U);
    EXPECT_GT(counters.assemblies, 50);
    EXPECT_GE(counters.timers, 13);  // One for each worker that waits for a task.
    EXPECT_EQ(counters.max_threads, std::nullopt);
  }
}

}  // namespace
}  // namespace poolwatch::dotnet
