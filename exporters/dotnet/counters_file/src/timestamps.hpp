#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace poolwatch::counters_file {

using Milliseconds = std::chrono::milliseconds;
using Instant = std::chrono::sys_time<Milliseconds>;

/// A time as it is written. Which of `first` and `second` is the month may take the whole file to tell.
struct Timestamp {
  enum class Order : std::uint8_t {
    month_first,
    day_first,
    either,  ///< As 08/09/2025.
  };

  std::int16_t year = 0;
  std::uint8_t first = 0;
  std::uint8_t second = 0;
  std::int32_t milliseconds = 0;  ///< Since that date began, less the offset of the zone.
  Order order = Order::either;
  bool has_zone = false;
};

/// ISO 8601, the date and time of any locale that writes them in ASCII digits, or a spreadsheet's day number.
std::optional<Timestamp> parse_timestamp(std::string_view written);

/// How the dates of one file are to be read.
struct Calendar {
  bool is_day_first = false;
  bool is_guess = false;     ///< The other order fits as well, and gives other dates.
  bool is_gregorian = true;  ///< If not, only the time of day is used, and the first day is 1 January 1970.
};

/// The order in which every date exists and the clock moves least. `stamps` is not empty.
Calendar choose_calendar(std::span<const Timestamp> stamps);

/// A date that does not exist counts as the day after the one before it.
std::vector<Instant> to_instants(std::span<const Timestamp> stamps, const Calendar& calendar);

}  // namespace poolwatch::counters_file
