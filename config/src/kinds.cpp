#include "kinds.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <charconv>

#include "formats/naming.hpp"
#include "http/address.hpp"
#include "options/readers.hpp"
#include "poolwatch/thread_pool.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::config {
namespace {

using namespace std::chrono_literals;

constexpr const char* hidden_password = "xxxxx";

/// Runs one of the libraries' own checks, and says where the value that it refuses comes from.
template <class Check>
void locate_refusal(const Input& input, Check check) {
  try {
    check();
  } catch (const std::invalid_argument& refusal) {
    input.fail(text::printable(refusal.what()));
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
  const auto value = text::parse_duration(input.word());
  if (!value || *value < min || *value > max) input.refuse(expected());
  return *value;
}

std::string TimeSpan::write(std::chrono::microseconds value) { return quote(text::written(value)); }

std::chrono::milliseconds Timeout::read(const Input& input) const {
  const std::chrono::microseconds value = TimeSpan::read(input);
  if (value % 1ms != 0us) input.refuse("a whole number of milliseconds");
  return std::chrono::duration_cast<std::chrono::milliseconds>(value);
}

std::size_t StackSize::read(const Input& input) {
  constexpr std::size_t kib = 1024;
  constexpr std::size_t mib = kib * kib;
  const std::map<std::string, std::size_t> units{{"", 1},    {"k", kib},  {"kb", kib}, {"kib", kib},
                                                 {"m", mib}, {"mb", mib}, {"mib", mib}};
  const auto number = input.integer();
  const std::string text = number ? std::to_string(*number) : input.word();
  if (text == "auto") return 0;
  std::uint32_t count = 0;
  const char* const end = text.data() + text.size();
  const auto unit = units.find(text::trimmed({std::from_chars(text.data(), end, count).ptr, end}));
  const std::size_t bytes = unit == units.end() ? 0 : count * unit->second;
  if (bytes < ThreadPool::smallest_stack || bytes > kib * mib) input.refuse(expected());
  return bytes;
}

std::string StackSize::write(std::size_t value) {
  if (value == 0) return quote("auto");
  return value % 1024 == 0 ? quote(fmt::format("{}KiB", value / 1024)) : std::to_string(value);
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

std::string FileName::read(const Input& input) {
  const auto name = input.string();
  // Not repeated, since it may be the key itself.
  if (!name || name->find_first_of(std::string_view("\n\0", 2)) != std::string::npos) {
    input.fail("it must be the name of a file, and not its contents");
  }
  return name->empty() ? "" : (input.folder() / *name).string();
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
  if (url->scheme_id() != boost::urls::scheme::http && url->scheme_id() != boost::urls::scheme::https) {
    input.fail("only http:// and https:// are supported");
  }
  if (url->password() == hidden_password) input.fail("check-config has hidden its password; put that back");
  if (url->has_port() && url->port_number() == 0) input.fail("the port must be from 1 to 65535");
  return text;
}

std::string HttpUrl::write(const std::string& value) {
  boost::urls::url url(value);
  if (url.has_password()) url.set_password(hidden_password);
  return quote(url.c_str());
}

std::vector<std::string> NameSetList::read(const Input& input) {
  const auto given = input.list();
  if (!given) input.refuse(expected());
  std::vector<std::string> sets;
  for (const std::string& set : *given) {
    locate_refusal(input, [&] {
      if (formats::parse_name_sets(set) != 0) sets.push_back(text::normalized(set));
    });
  }
  return sets;
}

std::string NameSetList::write(const std::vector<std::string>& value) {
  std::vector<std::string> items;
  std::ranges::transform(value, std::back_inserter(items), quote);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::vector<std::string> PatternList::read(const Input& input) {
  const auto patterns = input.list();
  if (!patterns) input.refuse(expected());
  return *patterns;
}

std::vector<std::string> ReaderList::read(const Input& input) {
  const auto readers = input.list();
  if (!readers) input.refuse(expected());
  locate_refusal(input, [&] { serving::parse_readers(*readers); });
  return *readers;
}

std::vector<std::string> HostList::read(const Input& input) {
  const auto hosts = input.list();
  if (!hosts) input.refuse(expected());
  locate_refusal(input, [&] { serving::parse_hosts(*hosts); });
  return *hosts;
}

std::map<std::string, std::string> LabelList::read(const Input& input) {
  const auto labels = input.pairs();
  if (!labels) input.refuse(expected());
  locate_refusal(input, [&] { formats::check_constant_labels(*labels); });
  return *labels;
}

std::string LabelList::write(const std::map<std::string, std::string>& value) {
  std::vector<std::string> items;
  std::ranges::transform(value, std::back_inserter(items),
                         [](const auto& label) { return label.first + " = " + quote(label.second); });
  return items.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(items, ", "));
}

}  // namespace poolwatch::config
