#include <array>
#include <map>
#include <numeric>

#include "formats/catalog.hpp"

namespace poolwatch::formats {
namespace {

std::uint64_t request_count(const RequestDurations& durations) {
  return std::reduce(durations.counts.begin(), durations.counts.end());
}

Readings requests_by_outcome(const HttpStats& http) {
  // In the order of Outcome.
  Readings readings{{"served", 0},    {"failed", 0}, {"shed", 0},     {"expired", 0},
                    {"timed_out", 0}, {"reset", 0},  {"unrouted", 0}, {"malformed", 0}};
  for (const RequestSeries& series : http.requests) {
    readings.at(static_cast<std::size_t>(series.outcome)).value +=
        static_cast<double>(request_count(series.durations));
  }
  return readings;
}

Readings connection_events(const HttpStats& http) {
  return {{"accepted", http.connections_accepted},
          {"refused", http.connections_refused},
          {"timed_out", http.connections_timed_out}};
}

Readings active_requests(const HttpStats& http) { return only(http.active_requests); }
Readings open_connections(const HttpStats& http) { return only(http.connections); }
Readings pending_timers(const HttpStats& http) { return only(http.timers); }

constexpr std::string_view active_help = "Requests on the work port that have no outcome yet.";
constexpr std::string_view connections_help = "Open connections on the work port.";
constexpr std::string_view timers_help = "The server's pending timers.";
constexpr std::string_view duration_help = "From a request's arrival to its outcome.";

constexpr Metric<HttpStats> server_metrics[]{
    {always, "poolwatch_io_threads", gauge, "Threads that run socket and timer events.",
     [](auto& http) { return only(http.io_threads); }},
    {always, "poolwatch_http_requests_total", counter, "Finished requests. Each has exactly one outcome.",
     requests_by_outcome, "outcome"},
    {always, "poolwatch_http_active_requests", gauge, active_help, active_requests},
    {always, "poolwatch_http_connections", gauge, connections_help, open_connections},
    {always, "poolwatch_http_connection_events_total", counter,
     "Connections accepted, refused at the limit, and dropped as too slow or idle.", connection_events,
     "event"},
    {always, "poolwatch_http_accept_failures_total", counter, "Calls of accept that failed.",
     [](auto& http) { return only(http.accept_failures); }},
    {always, "poolwatch_dropped_log_lines_total", counter, "Lines lost to a full or closed log.",
     [](auto& http) { return only(http.dropped_log_lines); }},

    {any_net9, "http_server_active_requests", gauge, active_help, active_requests},
    {any_net9, "kestrel_active_connections", gauge, connections_help, open_connections},
    {any_net9, "dotnet_timer_count", gauge, timers_help, pending_timers},
    {legacy, "http_requests_in_progress", gauge, active_help, active_requests},
    {otel_net8, "process_runtime_dotnet_timer_count", gauge, timers_help, pending_timers},
};

constexpr std::array net9_bounds{0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25,
                                 0.5,   0.75, 1.0,   2.5,  5.0,   7.5, 10.0};
constexpr std::array legacy_bounds{0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.064,  0.128,
                                   0.256, 0.512, 1.024, 2.048, 4.096, 8.192, 16.384, 32.768};

constexpr HistogramMetric net9_duration{any_net9, "http_server_request_duration_seconds", duration_help,
                                        net9_bounds};
constexpr HistogramMetric legacy_duration{legacy, "http_request_duration_seconds", duration_help,
                                          legacy_bounds};
constexpr Metric<RequestDurations> legacy_request_count[]{
    {legacy, "http_requests_received_total", counter, "Finished requests.",
     [](auto& durations) { return only(request_count(durations)); }},
};

Labels net9_labels(const RequestSeries& series) {
  Labels labels{{"http_request_method", series.method},
                {"url_scheme", "http"},
                {"http_response_status_code", std::to_string(series.status)},
                {"network_protocol_version", series.protocol}};
  if (!series.route.empty()) labels.push_back({"http_route", series.route});
  if (!series.error_type.empty()) labels.push_back({"error_type", series.error_type});
  return labels;
}

Labels legacy_labels(const RequestSeries& series) {
  return {{"code", std::to_string(series.status)}, {"method", series.method}};
}

std::map<Labels, RequestDurations> sum_by(Labels (*labels_of)(const RequestSeries&), const HttpStats& http) {
  std::map<Labels, RequestDurations> sums;
  for (const RequestSeries& series : http.requests) sums[labels_of(series)] += series.durations;
  return sums;
}

}  // namespace

void add_http_metrics(Families& families, const HttpStats& http) {
  families.add(server_metrics, http);
  for (const auto& [labels, durations] : sum_by(net9_labels, http))
    families.add(net9_duration, durations, labels);
  for (const auto& [labels, durations] : sum_by(legacy_labels, http)) {
    families.add(legacy_request_count, durations, labels);
    families.add(legacy_duration, durations, labels);
  }
}

}  // namespace poolwatch::formats
