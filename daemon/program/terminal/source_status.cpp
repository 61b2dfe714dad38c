#include "terminal/source_status.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <string_view>

#include "terminal/reporter.hpp"

namespace poolwatch::terminal {
namespace {

/// Null also where a parent is null, or where the daemon is older than the field.
const boost::json::value& value_at(const boost::json::value& parent, std::string_view path) {
  static const boost::json::value absent;
  std::error_code missing;
  const boost::json::value* found = parent.find_pointer(path, missing);
  return found != nullptr ? *found : absent;
}

std::string text_at(const boost::json::value& parent, std::string_view path) {
  return std::string(value_at(parent, path).as_string());
}

Figure figure_at(const boost::json::value& parent, std::string_view path) {
  const boost::json::value& found = value_at(parent, path);
  return found.is_null() ? Figure() : found.to_number<double>();
}

}  // namespace

SourceStatus parse_status(const std::string& body) try {
  const boost::json::value root = boost::json::parse(body);
  SourceStatus status{.name = text_at(root, "/pool"),
                      .is_dotnet = value_at(root, "/kind") == "dotnet",
                      .is_draining = value_at(root, "/draining") == true,
                      .time_ms = root.at("time_ms").as_int64(),
                      .start_ms = figure_at(root, "/process/start_ms"),
                      .verdict = text_at(root, "/verdict"),
                      .summary = text_at(root, "/summary"),
                      .advice = text_at(root, "/advice"),
                      .threads = figure_at(root, "/threads/total"),
                      .running = figure_at(root, "/threads/running"),
                      .blocked = figure_at(root, "/threads/blocked"),
                      .idle = figure_at(root, "/threads/idle"),
                      .queued = figure_at(root, "/queued"),
                      .oldest_queued_ms = figure_at(root, "/oldest_queued_ms"),
                      .completed = figure_at(root, "/completed"),
                      .completed_per_second = figure_at(root, "/completed_per_second"),
                      .cpu_percent = figure_at(root, "/process/cpu_percent"),
                      .cpu_user_ms = figure_at(root, "/process/cpu_user_ms"),
                      .cpu_system_ms = figure_at(root, "/process/cpu_system_ms"),
                      .processors = figure_at(root, "/process/processor_count"),
                      .resident_bytes = figure_at(root, "/process/resident_bytes")};
  if (value_at(root, "/culprit/lane").is_string()) status.culprit = text_at(root, "/culprit/lane");
  for (const boost::json::value& lane : root.at("lanes").as_array()) {
    const auto count = [&](std::string_view key) { return lane.at(key).to_number<double>(); };
    status.lanes.push_back(
        {text_at(lane, "/name"), count("queued"), count("running"), count("blocked"), count("completed")});
  }
  return status;
} catch (const std::exception&) {
  throw NoStatus("the status is not in poolwatch's form. Is --url the daemon's admin port?");
}

}  // namespace poolwatch::terminal
