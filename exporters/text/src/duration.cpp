#include "text/duration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "text/text.hpp"

namespace poolwatch::text {
namespace {

using namespace std::chrono_literals;
/// Floating, so that the range is checked before anything can overflow.
using Micros = std::chrono::duration<double, std::micro>;

struct Unit {
  std::string_view suffix;
  std::chrono::microseconds length;
};

constexpr std::array<Unit, 6> units{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}}};
constexpr std::size_t most_clock_fields = 4;

/// Removes the characters at the front that are among `these`.
std::string_view take_while(std::string_view these, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(these));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<double> take_number(std::string_view characters, std::string_view& text) {
  const std::string_view digits = take_while(characters, text);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, std::chars_format::fixed);
  return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

std::optional<Micros> parse_with_units(std::string_view text) {
  Micros total{};
  const auto* largest_left = units.begin();
  do {
    const auto count = take_number("0123456789.", text);
    take_while(" ", text);
    const auto* unit = std::ranges::find(largest_left, units.end(), take_while("dhmsu", text), &Unit::suffix);
    if (!count || unit == units.end()) return std::nullopt;
    take_while(" ", text);
    total += *count * unit->length;
    largest_left = unit + 1;
  } while (!text.empty());
  return total;
}

std::optional<Micros> parse_clock(std::string_view text) {
  std::vector<std::string_view> fields = split(text, ':');
  if (fields.size() == 2) return std::nullopt;
  const std::vector<std::string_view> days_and_hours = split(fields.front(), '.');
  fields.erase(fields.begin());
  fields.insert(fields.begin(), days_and_hours.begin(), days_and_hours.end());
  if (fields.size() > most_clock_fields) return std::nullopt;

  Micros total{};
  const auto* unit = units.begin() + (most_clock_fields - fields.size());
  for (std::string_view field : fields) {
    const auto count = take_number(unit->length == 1s ? "0123456789." : "0123456789", field);
    if (!count || !field.empty()) return std::nullopt;
    total += *count * unit++->length;
  }
  return total;
}

}  // namespace

std::optional<std::chrono::microseconds> parse_duration(std::string_view text) {
  const std::string plain = normalized(text);
  const auto total = plain.find(':') == std::string::npos ? parse_with_units(plain) : parse_clock(plain);
  if (!total || *total > std::chrono::years(100)) return std::nullopt;
  return std::chrono::round<std::chrono::microseconds>(*total);
}

std::string written(std::chrono::microseconds duration) {
  if (duration == 0us) return "0s";
  const Unit& unit = *std::ranges::find_if(units, [&](const Unit& u) { return duration % u.length == 0us; });
  return fmt::format("{}{}", duration / unit.length, unit.suffix);
}

std::string spoken(std::chrono::nanoseconds duration) {
  const double seconds = std::chrono::duration<double>(duration).count();
  // Each bound is where the figure would be rounded up to the next form.
  if (duration < 9950us) return fmt::format("{:.1f} ms", seconds * 1000);
  if (duration < 999'500us) return fmt::format("{:.0f} ms", seconds * 1000);
  if (duration < 9950ms) return fmt::format("{:.1f} s", seconds);
  if (duration < 2min) return fmt::format("{:.0f} s", seconds);
  if (duration < 2h) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace poolwatch::text
