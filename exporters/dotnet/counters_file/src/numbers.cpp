#include "numbers.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <string>

#include "text/text.hpp"

namespace poolwatch::counters_file {
namespace {

/// Whether the number is digits in groups of three, after a first group of one to three.
bool is_grouped_by(char separator, std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const auto groups = text::split(number, separator);
  if (groups.size() < 2 || groups[0].empty() || groups[0].size() > 3 || groups[0].starts_with('0'))
    return false;
  return std::all_of(groups.begin() + 1, groups.end(), [](std::string_view group) {
    return group.size() == 3 && group.find_first_not_of("0123456789") == std::string_view::npos;
  });
}

}  // namespace

std::optional<WrittenNumber> parse_number(std::string_view written) {
  std::string number(written);
  // These only ever separate thousands. The last is Windows-1252's no-break space.
  for (const char* space : {" ", "'", "\u2019", "\u202F", "\u00A0", "\xA0"})
    boost::replace_all(number, space, "");
  boost::replace_all(number, "\u2212", "-");  // The minus sign of Swedish, Norwegian and Finnish.

  WrittenNumber parsed;
  if (const std::size_t last = number.find_last_of(".,"); last != std::string::npos) {
    const char mark = number[last];
    const char other = mark == '.' ? ',' : '.';
    parsed.may_be_thousands = is_grouped_by(mark, number);
    if (parsed.may_be_thousands && number.find(mark) != last) {
      std::erase(number, mark);
      parsed.may_be_thousands = false;
    } else if (is_grouped_by(other, std::string_view(number).substr(0, last))) {
      std::erase(number, other);
    }
    std::ranges::replace(number, ',', '.');
  }
  const char* const end = number.data() + number.size();
  const auto [rest, error] = std::from_chars(number.data(), end, parsed.value);
  if (error != std::errc() || rest != end || !std::isfinite(parsed.value)) return std::nullopt;
  return parsed;
}

}  // namespace poolwatch::counters_file
