#include "kinds.hpp"

#include <algorithm>
#include <array>
#include <boost/url/parse.hpp>
#include <charconv>
#include <cmath>

#include "formats/naming.hpp"
#include "http/address.hpp"
#include "text/text.hpp"

namespace poolwatch::config {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view suffix;
  std::chrono::microseconds length;
};

constexpr std::array<Unit, 5> units{{{"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}}};

/// Microseconds, from "1.5s" or "20 ms". A double, so that the range is checked before anything can overflow.
std::optional<double> parse_duration(std::string_view text) {
  double count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
  const auto* unit = std::ranges::find(units, exporters::normalized({end, text.end()}), &Unit::suffix);
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  return count * static_cast<double>(unit->length.count());
}

/// Runs one of the libraries' own checks, and says where the value that it refuses comes from.
template <class Check>
void locate_refusal(const Input& input, Check check) {
  try {
    check();
  } catch (const std::invalid_argument& refusal) {
    input.fail(exporters::printable(refusal.what()));
  }
}

}  // namespace

std::string Number::expected() const { return fmt::format("a whole number from {} to {}", min, max); }

int Number::read(const Input& input) const {
  const auto value = input.integer();
  if (!value || *value < min || *value > max) input.refuse(expected());
  return static_cast<int>(*value);
}

std::string NumberOrAuto::expected() const { return Number{1, max}.expected() + R"( or "auto")"; }

int NumberOrAuto::read(const Input& input) const {
  if (input.word() == "auto") return 0;
  const auto value = input.integer();
  if (!value || *value < 1 || *value > max) input.refuse(expected());
  return static_cast<int>(*value);
}

std::string TimeSpan::expected() const {
  return fmt::format(R"(a duration with its unit, such as "500ms" or "20s", from {} to {})", write(min),
                     write(max));
}

std::chrono::microseconds TimeSpan::read(const Input& input) const {
  const auto count = parse_duration(input.word());
  const bool fits =
      count && *count >= static_cast<double>(min.count()) && *count <= static_cast<double>(max.count());
  if (!fits) input.refuse(expected());
  return std::chrono::microseconds(std::llround(*count));
}

std::string TimeSpan::write(std::chrono::microseconds value) {
  if (value == 0us) return quote("0s");
  const Unit& unit = *std::ranges::find_if(units, [&](const Unit& u) { return value % u.length == 0us; });
  return quote(fmt::format("{}{}", value / unit.length, unit.suffix));
}

std::chrono::milliseconds Timeout::read(const Input& input) const {
  const std::chrono::microseconds value = TimeSpan::read(input);
  if (value % 1ms != 0us) input.refuse("a whole number of milliseconds");
  return std::chrono::duration_cast<std::chrono::milliseconds>(value);
}

bool Switch::read(const Input& input) {
  const auto value = input.boolean();
  if (!value) input.refuse(expected());
  return *value;
}

std::string one_of(const std::vector<std::string>& choices) {
  if (choices.size() == 1) return choices.front();
  return fmt::format("{} or {}", fmt::join(choices.begin(), choices.end() - 1, ", "), choices.back());
}

std::string HostAndPort::read(const Input& input) {
  const auto address = input.string();
  if (!address) input.refuse(expected());
  locate_refusal(input, [&] { const serving::Address parsed(*address); });
  return *address;
}

std::string Secret::read(const Input& input) {
  const auto secret = input.string();
  if (!secret || !std::ranges::all_of(*secret, [](char c) { return c > ' ' && c <= '~'; })) {
    input.fail("it must be " + expected());
  }
  return *secret;
}

std::string HttpUrl::read(const Input& input) {
  std::string text = input.string().value_or("");
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->encoded_host().empty()) {
    input.fail(fmt::format("it must be {}, with spaces and the like percent-encoded", expected()));
  }
  if (url->scheme_id() != boost::urls::scheme::http) input.fail("only http:// is supported");
  if (url->has_userinfo()) input.fail("a user name or password in the URL is not supported");
  if (url->has_port() && url->port_number() == 0) input.fail("the port must be from 1 to 65535");
  return text;
}

std::vector<std::string> NameSetList::read(const Input& input) {
  const auto given = input.list();
  if (!given) input.refuse(expected());
  std::vector<std::string> sets;
  for (const std::string& set : *given) {
    locate_refusal(input, [&] {
      if (exporters::parse_name_sets(set) != 0) sets.push_back(exporters::normalized(set));
    });
  }
  return sets;
}

std::string NameSetList::write(const std::vector<std::string>& value) {
  std::vector<std::string> items;
  std::ranges::transform(value, std::back_inserter(items), quote);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::map<std::string, std::string> LabelList::read(const Input& input) {
  const auto labels = input.pairs();
  if (!labels) input.refuse(expected());
  locate_refusal(input, [&] { exporters::check_constant_labels(*labels); });
  return *labels;
}

std::string LabelList::write(const std::map<std::string, std::string>& value) {
  std::vector<std::string> items;
  std::ranges::transform(value, std::back_inserter(items),
                         [](const auto& label) { return label.first + " = " + quote(label.second); });
  return items.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(items, ", "));
}

}  // namespace poolwatch::config
