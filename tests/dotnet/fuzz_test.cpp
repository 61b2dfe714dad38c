#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "files/explain.hpp"
#include "recorded.hpp"
#include "runtime_events.hpp"
#include "scratch.hpp"
#include "trace/pdb.hpp"

// A damaged input may be read or refused with a FormatError. Anything else fails: another exception, a hang,
// or a sanitizer's report. For a long run, set FUZZ_ROUNDS.
namespace poolwatch::dotnet {
namespace {

std::string damaged(std::string bytes, std::mt19937& random) {
  using namespace std::string_view_literals;
  constexpr std::array edges{"\0\0\0\0"sv, "\xFF\xFF\xFF\xFF"sv, "\xFF\xFF\xFF\x7F"sv, "\0\0\0\x80"sv,
                             "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"sv};
  for (auto left = 1 + random() % 4; left > 0 && !bytes.empty(); --left) {
    // Half of the changes go to the first bytes, where the headers are.
    const std::size_t at =
        random() % (random() % 2 ? bytes.size() : std::min<std::size_t>(bytes.size(), 1024));
    const std::string_view edge = edges[random() % edges.size()];
    switch (random() % 8) {
      case 0: bytes.resize(at); break;
      case 1: bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 64)); break;
      case 2:
      case 3: bytes.replace(at, edge.size(), edge); break;
      default: bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

void fuzz(const std::string& sound, const std::function<void(const std::string&)>& read) {
  const char* wanted = std::getenv("FUZZ_ROUNDS");
  const int rounds = wanted != nullptr ? std::atoi(wanted) : 400;
  read(sound);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    try {
      read(damaged(sound, random));
    } catch (const trace::FormatError&) {
      ++refused;
    }
  }
  // Or the damage reaches no check, or nothing past the first.
  EXPECT_GT(refused, rounds / 20);
  EXPECT_LT(refused, rounds - rounds / 20);
}

void read_each_line(const std::string& file) {
  const trace::PortablePdb pdb(file);
  for (std::uint32_t row = 0; row < 40; ++row) pdb.line_at(0x06000000 + row, row * 3);
}

void analyse(const std::string& stream) {
  analysis::Analysis analysis(std::chrono::seconds(1));
  for (const trace::Event& event : events_of(stream)) {
    analysis.add(event);
    if (event.as<trace::OrderMark>() != nullptr) analysis.observe(event.time);
  }
}

TEST(DotnetFuzz, Counters) { fuzz(recorded_stream("patient-8-counters"), analyse); }
TEST(DotnetFuzz, Meters) { fuzz(recorded_stream("patient-9-meters"), analyse); }

TEST(DotnetFuzz, Stacks) {
  trace::Symbols symbols = recorded_symbols("patient-10");
  fuzz(recorded_stream("patient-10-stacks"), [&](const std::string& stream) {
    const live::Round round = round_of(stream);
    EXPECT_GE(round.pause().count(), 0);
    stacks_of(round, symbols, trace::Motion::asleep);
  });
}

TEST(DotnetFuzz, ASavedTraceIsExplainedOrRefused) {
  const Scratch scratch;
  std::mt19937 random(1);
  int explained = 0;
  for (const char* name : {"patient-8-counters", "patient-10-stacks"}) {
    const std::string sound = recorded_stream(name);
    for (int round = 0; round < 100; ++round) {
      try {
        explained +=
            files::explain(scratch.write("a.nettrace", damaged(sound, random)), {}).spells.empty() ? 0 : 1;
      } catch (const files::FileError& error) {
        EXPECT_STRNE(error.what(), "");
      }
    }
  }
  EXPECT_GT(explained, 100);
}

/// The last payload of each type of event in a stream.
struct LastOfType final : trace::NettraceReader::Listener {
  void on_begin(trace::Instant /*time*/, const trace::TraceBegan& /*began*/) override {}
  void on_order_mark(trace::Instant /*time*/) override {}
  void on_gap(trace::Instant /*time*/) override {}
  void on_record(const trace::Record& record) override {
    payloads[record.type.id] = trace::Bytes(record.payload).take(record.payload.size());
  }

  std::map<std::uint32_t, std::string> payloads;
};

TEST(DotnetFuzz, RundownEvents) {
  // The whole stream would take too long for each round, so its events are damaged one at a time.
  LastOfType last;
  trace::NettraceReader(last).feed(recorded_stream("shop-9-rundown"));
  for (const std::uint32_t id : {144, 150, 154}) {
    fuzz(last.payloads.at(id), [&](const std::string& payload) {
      const trace::EventType type{.id = id};
      trace::CodeMap().add(
          {.what = *trace::decode_rundown({.type = type, .payload = trace::Bytes(payload)})});
    });
  }
}

TEST(DotnetFuzz, PortablePdb) { fuzz(*recorded_file("Patient.pdb"), read_each_line); }

TEST(DotnetFuzz, EmbeddedPdb) {
  fuzz(*recorded_file("Shop.Billing.dll"), [](const std::string& assembly) {
    if (const auto pdb = trace::embedded_pdb(assembly)) read_each_line(*pdb);
  });
}

}  // namespace
}  // namespace poolwatch::dotnet
