#pragma once

#include <cstddef>
#include <functional>
#include <istream>
#include <string>
#include <vector>

#include "model/observation.hpp"
#include "model/time.hpp"

/// Reads the CSV or JSON of `dotnet-counters collect` or `poolwatch collect`.
namespace poolwatch::counters_file {

/// Of the counters that a diagnosis uses: about a week at one tick a second. Other rows are not kept or
/// counted.
inline constexpr std::size_t most_rows = 4'000'000;
/// Of one row of a CSV, or one event of a JSON file.
inline constexpr std::size_t most_row_bytes = 65'536;

/// What holds for the whole file.
struct CountersFile {
  std::string process_name{};  ///< Empty if the file has none, as no CSV has.
  Duration interval{};         ///< Between ticks.
  Time start{};                ///< Of the first tick.
  /// What the file could not tell, and what was assumed, in whole sentences.
  std::vector<std::string> notes{};
};

struct Reading {
  Time time{};
  Observation pool{};
  /// Why it cannot show that no work waited, as a clause. Unless that is empty, `healthy` means `unknown`.
  std::string doubt{};
};

using OnTick = std::function<void(const CountersFile&, const Reading&)>;

/// Reads the whole stream, and then calls `on_tick` for each tick, with times that only go forward. Throws
/// std::runtime_error, with the cause and where there is one the line, and never after the first call.
CountersFile read_counters_file(std::istream& input, const OnTick& on_tick);

}  // namespace poolwatch::counters_file
