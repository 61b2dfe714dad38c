#include "timestamps.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "numbers.hpp"
#include "text/text.hpp"

namespace poolwatch::counters_file {
namespace {

using namespace std::chrono_literals;
using Order = Timestamp::Order;

constexpr std::string_view digits = "0123456789";

/// A run of digits, and the text up to the next.
struct TimeField {
  std::string_view written{};
  int value = 0;
  std::string_view after{};
};

std::vector<TimeField> split_into_fields(std::string_view written) {
  std::vector<TimeField> fields;
  written.remove_prefix(std::min(written.find_first_of(digits), written.size()));
  while (!written.empty()) {
    TimeField& field = fields.emplace_back();
    field.written = written.substr(0, written.find_first_not_of(digits));
    written.remove_prefix(field.written.size());
    field.after = written.substr(0, written.find_first_of(digits));
    written.remove_prefix(field.after.size());
    const std::string_view leading = field.written.substr(0, 6);  // Only a fraction has more.
    std::from_chars(leading.begin(), leading.end(), field.value);
  }
  return fields;
}

/// Puts the number of an English month in place of its name, and returns the order that this shows.
Order replace_month_name(std::string& written) {
  static constexpr std::array<std::string_view, 12> names{"jan", "feb", "mar", "apr", "may", "jun",
                                                          "jul", "aug", "sep", "oct", "nov", "dec"};
  for (std::size_t month = 0; month < names.size(); ++month) {
    const std::size_t found = written.find(names[month]);
    if (found == std::string::npos) continue;
    const bool follows_a_number = written.find_first_of(digits) < found;
    written.replace(found, 3, ' ' + std::to_string(month + 1) + ' ');
    return follows_a_number ? Order::day_first : Order::month_first;
  }
  return Order::either;
}

bool read_date(std::span<const TimeField, 3> date, Timestamp& stamp) {
  const bool is_year_first = date[0].written.size() == 4;
  int year = date[is_year_first ? 0 : 2].value;
  const int first = date[is_year_first ? 1 : 0].value;
  const int second = date[is_year_first ? 2 : 1].value;
  if (year < 100) year += 2000;
  if (year > 2500) year -= 543;  // The Buddhist era, as Thai dates count.
  if (year > 2200 || std::min(first, second) < 1 || std::min(first, second) > 12 ||
      std::max(first, second) > 31) {
    return false;
  }
  stamp.year = static_cast<std::int16_t>(year);
  stamp.first = static_cast<std::uint8_t>(first);
  stamp.second = static_cast<std::uint8_t>(second);
  if (is_year_first) stamp.order = Order::month_first;
  // No locale puts the month first and points between.
  if (stamp.order == Order::either && date[0].after.starts_with('.')) stamp.order = Order::day_first;
  return true;
}

/// `words` stand before or after the time. With words that are not known here, the afternoon seems 12 hours
/// early.
int hour_of_day(int hour, std::string words) {
  static constexpr std::array<std::string_view, 8> morning{"am", "上午", "午前", "오전",
                                                           "πμ", "ص",    "sa",   "ÖÖ"};
  static constexpr std::array<std::string_view, 8> afternoon{"pm", "下午", "午後", "오후",
                                                             "μμ", "م",    "ch",   "Ös"};
  for (const char* filler : {".", ",", " ", "\u202F", "\u00A0", "\xA0"})
    boost::replace_all(words, filler, "");
  if (std::ranges::find(morning, words) != morning.end()) return hour % 12;
  if (std::ranges::find(afternoon, words) != afternoon.end()) return hour % 12 + 12;
  return hour;
}

/// From "+02:00", "-0330" or "+02".
std::chrono::minutes zone_offset(char sign, std::span<const TimeField> zone) {
  const bool has_no_colon = zone[0].written.size() > 2;
  const int hours = has_no_colon ? zone[0].value / 100 : zone[0].value;
  int minutes = has_no_colon ? zone[0].value % 100 : 0;
  if (zone.size() > 1) minutes = zone[1].value;
  return std::chrono::minutes(60 * hours + minutes) * (sign == '-' ? -1 : 1);
}

bool read_time_of_day(std::span<const TimeField> fields, std::string_view before, Timestamp& stamp) {
  const auto is_followed_by = [&](std::size_t index, std::string_view marks) {
    const std::string_view after = fields[index].after;
    return index + 1 < fields.size() && after.size() == 1 && marks.find(after[0]) != std::string_view::npos;
  };
  if (!is_followed_by(0, ":.") || fields[0].value > 23 || fields[1].value > 59) return false;
  Milliseconds time = std::chrono::minutes(fields[1].value);
  std::size_t last = 1;
  if (is_followed_by(last, ":.")) {
    if (fields[++last].value > 60) return false;
    time += std::chrono::seconds(fields[last].value);
  }
  if (is_followed_by(last, ".,")) {
    time += Milliseconds(std::stoi((std::string(fields[++last].written) + "00").substr(0, 3)));
  }
  const std::string_view after = fields[last].after;
  time += std::chrono::hours(hour_of_day(fields[0].value, std::string(before).append(after)));

  stamp.has_zone = after == "z" || after.ends_with("utc");
  if (const auto zone = fields.subspan(last + 1); !zone.empty()) {
    if (!after.ends_with('+') && !after.ends_with('-')) return false;
    const std::chrono::minutes offset = zone_offset(after.back(), zone);
    if (std::chrono::abs(offset) > 18h) return false;
    time -= offset;
    stamp.has_zone = true;
  }
  stamp.milliseconds = static_cast<std::int32_t>(time.count());
  return true;
}

/// A spreadsheet counts days from the end of 1899, and writes that number if the cell has lost its format.
std::optional<Timestamp> from_day_number(std::string_view written) {
  const auto number = parse_number(written);
  if (!number || number->value < 40'000 || number->value > 80'000) return std::nullopt;
  const auto time = std::chrono::sys_days(std::chrono::year(1899) / 12 / 30) +
                    std::chrono::seconds(std::llround(number->value * 86'400));
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  return Timestamp{.year = static_cast<std::int16_t>(static_cast<int>(date.year())),
                   .first = static_cast<std::uint8_t>(static_cast<unsigned>(date.month())),
                   .second = static_cast<std::uint8_t>(static_cast<unsigned>(date.day())),
                   .milliseconds = static_cast<std::int32_t>(Milliseconds(time - day).count()),
                   .order = Order::month_first};
}

std::chrono::year_month_day date_of(const Timestamp& stamp, bool is_day_first) {
  if (stamp.order != Order::either) is_day_first = stamp.order == Order::day_first;
  return std::chrono::year(stamp.year) / (is_day_first ? stamp.second : stamp.first) /
         (is_day_first ? stamp.first : stamp.second);
}

/// How many dates do not exist in this order, and then how far the clock moves in all. Less is likelier.
std::pair<std::size_t, Milliseconds> misfit(std::span<const Timestamp> stamps, bool is_day_first) {
  const auto is_invalid = [&](const Timestamp& stamp) { return !date_of(stamp, is_day_first).ok(); };
  const std::vector<Instant> times = to_instants(stamps, {.is_day_first = is_day_first});
  Milliseconds moved{};
  for (std::size_t index = 1; index < times.size(); ++index) {
    // The cap keeps the sum of millions from overflowing.
    moved += std::min<Milliseconds>(std::chrono::abs(times[index] - times[index - 1]), std::chrono::years(1));
  }
  return {std::ranges::count_if(stamps, is_invalid), moved};
}

}  // namespace

std::optional<Timestamp> parse_timestamp(std::string_view written) {
  std::string lower_case = text::normalized(written);
  Timestamp stamp{.order = replace_month_name(lower_case)};
  const std::vector<TimeField> fields = split_into_fields(lower_case);
  if (fields.size() < 5) return from_day_number(written);
  const std::span<const TimeField> all(fields);
  if (!read_date(all.first<3>(), stamp) || !read_time_of_day(all.subspan(3), all[2].after, stamp)) {
    return std::nullopt;
  }
  return stamp;
}

Calendar choose_calendar(std::span<const Timestamp> stamps) {
  // Persian and Arabic dates are of the fifteenth century.
  if (stamps.front().year < 1970) return {.is_gregorian = false};
  const auto as_month_first = misfit(stamps, false);
  const auto as_day_first = misfit(stamps, true);
  // Month first wins a tie, since today's dotnet-counters writes that in every locale.
  return {.is_day_first = as_day_first < as_month_first,
          .is_guess = as_day_first == as_month_first &&
                      date_of(stamps.front(), true) != date_of(stamps.front(), false)};
}

std::vector<Instant> to_instants(std::span<const Timestamp> stamps, const Calendar& calendar) {
  std::vector<Instant> times;
  times.reserve(stamps.size());
  std::chrono::sys_days day;
  std::optional<std::chrono::year_month_day> last_date;
  for (const Timestamp& stamp : stamps) {
    const std::chrono::year_month_day date = date_of(stamp, calendar.is_day_first);
    if (calendar.is_gregorian && date.ok()) {
      day = date;
    } else if (last_date && date != *last_date) {
      ++day;
    }
    last_date = date;
    times.push_back(day + Milliseconds(stamp.milliseconds));
  }
  return times;
}

}  // namespace poolwatch::counters_file
