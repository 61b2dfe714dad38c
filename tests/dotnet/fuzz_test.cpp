#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "counters.hpp"
#include "recorded.hpp"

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
    } catch (const FormatError&) {
      ++refused;
    }
  }
  // Or the damage reaches no check, or nothing past the first.
  EXPECT_GT(refused, rounds / 20);
  EXPECT_LT(refused, rounds - rounds / 20);
}

void read_each_line(const std::string& file) {
  const PortablePdb pdb(file);
  for (std::uint32_t row = 0; row < 40; ++row) pdb.line_at(0x06000000 + row, row * 3);
}

TEST(DotnetFuzz, Counters) { fuzz(recorded_stream("patient-8-counters"), consume<CounterReader>); }

TEST(DotnetFuzz, Stacks) {
  Symbols symbols(consume<CodeMap>(recorded_stream("patient-10-rundown")), {}, recorded_file);
  fuzz(recorded_stream("patient-10-stacks"), [&](const std::string& stream) {
    const auto round = consume<Round>(stream);
    EXPECT_GE(round.pause().count(), 0);
    for (const auto& entry : round.by_thread())
      WorkerStack(symbols.frames(entry.second.addresses), Rest::on_futex);
  });
}

TEST(DotnetFuzz, RundownEvents) {
  // The whole stream would take too long for each round, so its events are damaged one at a time.
  std::map<std::uint32_t, std::pair<EventType, std::string>> last_of_type;
  NettraceReader([&](const Event& event) {
    last_of_type[event.type.id] = {event.type, std::string(Bytes(event.payload).take(event.payload.size()))};
  }).feed(recorded_stream("shop-9-rundown"));

  for (const std::uint32_t id : {144, 150, 154}) {
    fuzz(last_of_type.at(id).second, [&](const std::string& payload) {
      CodeMap code;
      code.add({.type = last_of_type.at(id).first, .payload = Bytes(payload)});
      code.finish();
    });
  }
}

TEST(DotnetFuzz, PortablePdb) { fuzz(*recorded_file("Patient.pdb"), read_each_line); }

TEST(DotnetFuzz, EmbeddedPdb) {
  fuzz(*recorded_file("Shop.Billing.dll"), [](const std::string& assembly) {
    if (const auto pdb = embedded_pdb(assembly)) read_each_line(*pdb);
  });
}

}  // namespace
}  // namespace poolwatch::dotnet
