#include "terminal/daemon_status.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <string_view>

#include "http/client.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

constexpr std::chrono::seconds fetch_timeout{5};

std::string text_at(const boost::json::value& parent, std::string_view path) {
  return std::string(parent.at_pointer(path).as_string());
}

double number_at(const boost::json::value& parent, std::string_view path) {
  const boost::json::value& value = parent.at_pointer(path);
  return value.is_null() ? 0 : value.to_number<double>();
}

DaemonStatus parse_status(const std::string& body) {
  const boost::json::value root = boost::json::parse(body);
  DaemonStatus status{
      .json = body,
      .time_ms = root.at("time_ms").as_int64(),
      .start_ms = root.at_pointer("/process/start_ms").as_int64(),
      .verdict = text_at(root, "/verdict"),
      .summary = text_at(root, "/summary"),
      .advice = text_at(root, "/advice"),
      .threads = number_at(root, "/threads/total"),
      .running = number_at(root, "/threads/running"),
      .blocked = number_at(root, "/threads/blocked"),
      .idle = number_at(root, "/threads/idle"),
      .queued = number_at(root, "/queued"),
      .oldest_queued_ms = number_at(root, "/oldest_queued_ms"),
      .completed = number_at(root, "/completed"),
      .completed_per_second = number_at(root, "/completed_per_second"),
      .cpu_percent = number_at(root, "/process/cpu_percent"),
      .cpu_ms = number_at(root, "/process/cpu_user_ms") + number_at(root, "/process/cpu_system_ms"),
      .processors = number_at(root, "/process/processor_count"),
      .resident_bytes = number_at(root, "/process/resident_bytes")};
  if (!root.at("culprit").is_null()) status.culprit = text_at(root, "/culprit/lane");
  for (const boost::json::value& lane : root.at("lanes").as_array()) {
    status.lanes.push_back({text_at(lane, "/name"), number_at(lane, "/queued"), number_at(lane, "/running"),
                            number_at(lane, "/blocked"), number_at(lane, "/completed")});
  }
  return status;
}

}  // namespace

std::string status_url(const std::string& admin_url) {
  constexpr std::string_view scheme = "http://";
  std::string address = admin_url;
  if (exporters::normalized(address.substr(0, scheme.size())) == scheme) address.erase(0, scheme.size());
  address.erase(address.find_last_not_of('/') + 1);
  if (address.empty() || address.find("://") != std::string::npos) {
    throw std::invalid_argument(fmt::format("--url: \"{}\" is not like http://127.0.0.1:9464, the admin port",
                                            exporters::printable(admin_url)));
  }
  return fmt::format("{}{}/api/status", scheme, address);
}

DaemonStatus fetch_status(const std::string& url) {
  const auto failure = [&](std::string_view cause, std::string_view hint) {
    return NoStatus(exporters::printable(fmt::format("no status from {}: {}. {}", url, cause, hint)));
  };
  constexpr std::string_view wrong_port = "Is --url the daemon's admin port?";
  program::HttpReply reply;
  try {
    reply = program::http_get({.url = url, .timeout = fetch_timeout});
  } catch (const program::HttpCallError& error) {
    throw failure(error.what(), "Is the daemon running?");
  }
  if (reply.status != 200) throw failure(fmt::format("the answer was HTTP {}", reply.status), wrong_port);
  try {
    return parse_status(reply.body);
  } catch (const std::exception&) {
    throw failure("the answer is not poolwatch's", wrong_port);
  }
}

int report(const NoStatus& error) {
  fmt::print(stderr, "poolwatch: {}\n", error.what());
  return 3;
}

}  // namespace poolwatch::terminal
