// dotnet-counters does not always write valid JSON: the end is missing if it was killed, and a value may be
// NaN or have a decimal comma. So the file is cut into its events here, and each is parsed alone.

#include "json_rows.hpp"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <stdexcept>
#include <system_error>

#include "counters_file/counters_file.hpp"
#include "text/text.hpp"

namespace poolwatch::counters_file {
namespace {

namespace json = boost::json;

json::value parse_leniently(std::string_view document, std::error_code& error) {
  json::parse_options options;
  options.allow_trailing_commas = true;
  options.allow_invalid_utf8 = true;
  return json::parse(document, error, {}, options);
}

/// Empty if there is no such member.
std::string member_text(const json::value& object, std::string_view key) {
  for (const auto& member : object.as_object()) {
    if (text::normalized(member.key()) != key) continue;
    return member.value().is_string() ? std::string(member.value().get_string())
                                      : json::serialize(member.value());
  }
  return {};
}

/// The value is the last member that dotnet-counters writes.
std::string with_value_as_string(std::string event) {
  constexpr std::string_view key = "\"value\":";
  const std::size_t found = event.rfind(key);
  if (found == std::string::npos) return event;
  return event.insert(event.size() - 1, 1, '"').insert(found + key.size(), 1, '"');
}

void read_event(const std::string& event, std::size_t line, const OnRow& on_row) {
  std::error_code error;
  json::value object = parse_leniently(event, error);
  if (error) object = parse_leniently(with_value_as_string(event), error);
  if (error) fail_at(line, fmt::format("the event {} is not JSON: {}", excerpt(event), error.message()));
  const std::string tags = member_text(object, "tags");
  on_row({.line = line,
          .time = member_text(object, "timestamp"),
          .provider = member_text(object, "provider"),
          .name = member_text(object, "name") + (tags.empty() ? "" : '[' + tags + ']'),
          .value = member_text(object, "value")});
}

/// Passes on each object inside the outermost one, and keeps the rest of that one.
class EventSplitter {
 public:
  explicit EventSplitter(const OnRow& on_row) : on_row_(on_row) {}

  void add(char letter) {
    if (letter == '\n') ++line_;
    if (is_in_string_) {
      is_in_string_ = is_escaped_ || letter != '"';
      is_escaped_ = !is_escaped_ && letter == '\\';
      return keep(letter);
    }
    if (std::string_view(" \t\r\n").find(letter) != std::string_view::npos) return;
    if (depth_ == 0 && !outer_.empty()) fail_at(line_, "more follows the end of the JSON document");
    is_in_string_ = letter == '"';
    if (letter == '{') ++depth_;
    // With the events gone, the commas between them go too.
    if (depth_ > 1 || letter != ',' || !outer_.ends_with('[')) keep(letter);
    if (letter == '}') end_object();
  }

  Envelope envelope() const {
    const bool is_cut_short = depth_ > 0;
    std::error_code error;
    const json::value outer = parse_leniently(is_cut_short ? outer_ + "]}" : outer_, error);
    return {.process_name = error ? "" : text::printable(member_text(outer, "targetprocess")),
            .is_cut_short = is_cut_short};
  }

 private:
  void keep(char letter) {
    if (event_.empty()) event_line_ = line_;
    std::string& kept = depth_ > 1 ? event_ : outer_;
    kept += letter;
    if (kept.size() > most_row_bytes) {
      fail_at(event_line_,
              fmt::format("an event is over {} KiB, or a quote is not closed", most_row_bytes >> 10U));
    }
  }

  void end_object() {
    --depth_;
    if (depth_ != 1) return;
    read_event(event_, event_line_, on_row_);
    event_.clear();
  }

  const OnRow& on_row_;
  std::string outer_;
  std::string event_;
  std::size_t line_ = 1;
  std::size_t event_line_ = 1;
  int depth_ = 0;  ///< Of braces.
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace

Envelope read_json_rows(TextInput& input, const OnRow& on_row) {
  EventSplitter splitter(on_row);
  for (; !input.piece().empty(); input.advance()) {
    for (const char letter : input.piece()) splitter.add(letter);
  }
  return splitter.envelope();
}

}  // namespace poolwatch::counters_file
