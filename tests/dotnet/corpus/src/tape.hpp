#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "trace/events.hpp"

/// The accuracy corpus: scenarios with a known truth, their recordings, and the judge of what poolwatch says.
namespace poolwatch::dotnet::corpus {

/// The scenario has gone on to its next act.
struct ActBegan {
  trace::Instant time{};
};

/// The sampler has asked the source for an observation.
struct Observed {
  trace::Instant time{};
  std::string failure{};  ///< Empty if it got one.
};

/// All that an analysis was given while a scenario played, in that order.
using Tape = std::vector<std::variant<trace::Event, ActBegan, Observed>>;

/// A file is gzipped lines of JSON. Each is the name of a type and its fields in order, so old files still
/// open after a type is added, or a field at the end of one. Raw stacks are left out. Both throw on failure.
void write_tape(const Tape& tape, const std::filesystem::path& file);
Tape read_tape(const std::filesystem::path& file);

/// What a file holds, without its compression.
std::string read_gzip(const std::filesystem::path& file);

}  // namespace poolwatch::dotnet::corpus
