#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

#include "terminal/watch.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

/// A file is a head, records with separators between them, and a tail.
struct Format {
  std::string_view extension;
  std::string (*head)(const Status&);
  std::string (*record)(const std::string& time, const Row&);
  std::string_view separator;
  std::string_view tail;
};

/// Some spreadsheets split at semicolons too, which would let a lane's name begin a cell.
std::string csv_cell(const std::string& text) {
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string json_string(std::string_view text) { return boost::json::serialize(boost::json::value(text)); }

constexpr Format csv_format{
    ".csv",
    [](const Status&) {
      return std::string("Timestamp,Provider,Counter Name,Counter Type,Mean/Increment\n");
    },
    [](const std::string& time, const Row& row) {
      return fmt::format("{},{},{},{},{}\n", time, row.provider, csv_cell(row.label()), row.type(),
                         row.value);
    },
    "", ""};

constexpr Format json_format{
    ".json",
    [](const Status& first) {
      return fmt::format(R"({{"TargetProcess": {}, "StartTime": "{}", "Events": [)",
                         json_string(first.kind == SourceKind::dotnet ? first.name : "poolwatch"),
                         timestamp(first.time));
    },
    [](const std::string& time, const Row& row) {
      return fmt::format(
          "\n"
          R"({{"timestamp": "{}", "provider": "{}", "name": {}, "tags": {}, "counterType": "{}", )"
          R"("meterTags": "", "instrumentTags": "", "value": {}}})",
          time, row.provider, json_string(row.name), json_string(row.tags), row.type(), row.value);
    },
    ",", "\n]}\n"};

const Format& choose_format(const std::string& name, const std::string& path) {
  if (name.empty()) return text::normalized(path).ends_with(json_format.extension) ? json_format : csv_format;
  const std::string choice = text::normalized(name);
  if (choice == "csv") return csv_format;
  if (choice == "json") return json_format;
  throw std::invalid_argument(fmt::format("--format: \"{}\" is neither csv nor json", text::printable(name)));
}

/// Stops early, with the stream failed, if the file cannot be written.
void collect(Watch& watch, const Format& format, std::ofstream& file) {
  std::string text = format.head(watch.status());
  std::string_view separator;
  for (auto event = Watch::Event::reading; event != Watch::Event::end; event = watch.next()) {
    if (event == Watch::Event::lost) {
      fmt::print(stderr, "poolwatch: {}\n", text::printable(watch.error()));
      continue;
    }
    for (const Row& row : watch.rows()) {
      text += std::exchange(separator, format.separator);
      text += format.record(timestamp(watch.status().time), row);
    }
    // The tail is written each time and then written over, so the file is whole however the process ends.
    file << std::exchange(text, "").append(format.tail) << std::flush;
    if (!format.tail.empty()) file.seekp(-std::ssize(format.tail), std::ios::cur);
    if (!file) return;
  }
}

}  // namespace

int run_collect(const CollectOptions& options) try {
  const Format& format = choose_format(options.format, options.output);
  std::string path = options.output;
  if (path.empty() || path.ends_with('/')) throw std::invalid_argument("--output needs the name of a file");
  if (!text::normalized(path).ends_with(format.extension)) path += format.extension;

  Watch watch(options.watch);  // First, so that a wrong URL does not cost the user an earlier file.
  std::ofstream file(path);
  if (file) {
    fmt::print(stderr, "Collecting to {}. Press Ctrl-C to stop.\n", text::printable(path));
    collect(watch, format, file);
  }
  if (!file) {
    fmt::print(stderr, "poolwatch: cannot write {}: {}\n", text::printable(path), std::strerror(errno));
    return 1;
  }
  fmt::print("File saved to {}\n", text::printable(path));
  return 0;
} catch (const NoStatus& error) {
  return report(error);
}

}  // namespace poolwatch::terminal
