#include "meter_events.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>
#include <vector>

#include "text/text.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// No true figure is larger, and sums of such do not overflow.
constexpr double largest_figure = 1e15;
constexpr std::size_t longest_label = 200;

std::optional<double> sane(std::optional<double> number) {
  return number && std::abs(*number) <= largest_figure ? number : std::nullopt;
}

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), number).ec == std::errc();
  return is_number ? sane(number) : std::nullopt;
}

Duration from_seconds(std::optional<double> seconds) {
  constexpr double longest = 1e6;
  return std::chrono::duration_cast<Duration>(
      std::chrono::duration<double>(std::clamp(sane(seconds).value_or(0), 0.0, longest)));
}

/// Tags are "key=value,key=value" with no escapes, so a value ends only at a comma that a key follows.
std::string_view tag_value(std::string_view tags, std::string_view key) {
  const auto key_at = [&](std::size_t at) {
    const std::size_t end = tags.find_first_not_of("abcdefghijklmnopqrstuvwxyz._", at);
    return end != std::string_view::npos && tags[end] == '=' ? tags.substr(at, end - at) : std::string_view();
  };
  std::optional<std::size_t> start;
  for (std::size_t at = 0; at < tags.size(); at = std::min(tags.find(',', at), tags.size()) + 1) {
    const std::string_view found = key_at(at);
    if (start && !found.empty()) return tags.substr(*start, at - 1 - *start);
    if (found == key) start = at + key.size() + 1;
  }
  return start ? tags.substr(*start) : std::string_view();
}

/// One series of one instrument, at one tick.
struct Series {
  std::string tags{};
  double value = 0;

  std::string label(std::string_view key) const {
    return text::valid_utf8(tag_value(tags, key).substr(0, longest_label));
  }
  std::int64_t count() const { return static_cast<std::int64_t>(value); }

  /// MVC's templates have no leading slash.
  std::string route() const {
    const std::string route = label("http.route");
    return route.empty() || route.starts_with('/') ? route : '/' + route;
  }
};

using Decoded = std::optional<Happening>;

template <Counter counter>
Decoded whole_counter(const Series& series) {
  return CounterRead{counter, series.value};
}

template <Counter first, int generations>
Decoded by_generation(const Series& series) {
  constexpr std::array<std::string_view, 5> names{"gen0", "gen1", "gen2", "loh", "poh"};
  const auto index = std::ranges::find(names, tag_value(series.tags, "gc.heap.generation")) - names.begin();
  if (index >= generations) return std::nullopt;
  return CounterRead{static_cast<Counter>(static_cast<int>(first) + index), series.value};
}

Decoded gc_pause_time(const Series& series) {
  return CounterRead{Counter::gc_paused_ms, series.value * 1000};
}
Decoded active_requests(const Series& series) { return RequestsActive{series.count()}; }

Decoded route_matches(const Series& series) {
  return series.route().empty() ? Decoded() : RouteMatched{series.route(), series.count()};
}

Decoded http_queue(const Series& series, QueueFigure figure) {
  const double usual_port = tag_value(series.tags, "url.scheme") == "https" ? 443 : 80;
  const double port = parse_number(tag_value(series.tags, "server.port")).value_or(usual_port);
  return QueueRead{QueueKind::http_client, series.label("server.address"),
                   static_cast<int>(std::clamp(port, 0.0, 65535.0)), figure, series.count()};
}
Decoded http_calls(const Series& series) {
  const bool is_encrypted = tag_value(series.tags, "url.scheme") == "https";
  return http_queue(series, is_encrypted ? QueueFigure::encrypted_calls : QueueFigure::in_use);
}
Decoded http_connections(const Series& series) {
  const bool is_http1 = tag_value(series.tags, "network.protocol.version").starts_with('1');
  return http_queue(series, is_http1 ? QueueFigure::http1_connections : QueueFigure::multiplexed_connections);
}

template <QueueFigure figure>
Decoded npgsql_pool(const Series& series) {
  const auto either = [&](std::string_view key) {
    const std::string_view value = tag_value(series.tags, key);
    return value.empty() ? tag_value(series.tags, fmt::format("db.client.connection.{}", key)) : value;
  };
  if (either("state") == "idle") return std::nullopt;
  // A pool that was given no name is called by its connection string.
  const std::string_view pool = either("pool.name");
  std::string name = pool.find('=') == std::string_view::npos
                         ? text::valid_utf8(pool.substr(0, longest_label))
                         : fmt::format("={:x}", std::hash<std::string_view>()(pool));
  return QueueRead{QueueKind::npgsql, std::move(name), 0, figure, series.count()};
}

template <QueueFigure figure>
Decoded rate_limiter(const Series& series) {
  return QueueRead{QueueKind::rate_limiter, series.label("aspnetcore.rate_limiting.policy"), 0, figure,
                   series.count()};
}

struct Instrument {
  std::string_view meter;
  std::string_view name;
  Decoded (*decode)(const Series&);
};

constexpr std::string_view runtime_meter = "System.Runtime";
constexpr std::string_view hosting_meter = "Microsoft.AspNetCore.Hosting";
constexpr std::string_view limiter_meter = "Microsoft.AspNetCore.RateLimiting";
constexpr std::string_view duration_histogram = "http.server.request.duration";

constexpr Instrument instruments[]{
    {runtime_meter, "dotnet.thread_pool.thread.count", whole_counter<Counter::threads>},
    {runtime_meter, "dotnet.thread_pool.queue.length", whole_counter<Counter::queued>},
    {runtime_meter, "dotnet.thread_pool.work_item.count", whole_counter<Counter::completed>},
    {runtime_meter, "dotnet.monitor.lock_contentions", whole_counter<Counter::lock_contentions>},
    {runtime_meter, "dotnet.timer.count", whole_counter<Counter::timers>},
    {runtime_meter, "dotnet.assembly.count", whole_counter<Counter::assemblies>},
    {runtime_meter, "dotnet.jit.compiled_methods", whole_counter<Counter::jitted_methods>},
    {runtime_meter, "dotnet.gc.pause.time", gc_pause_time},
    {runtime_meter, "dotnet.gc.collections", by_generation<Counter::gen0_collections, 3>},
    {runtime_meter, "dotnet.gc.last_collection.heap.size", by_generation<Counter::gen0_bytes, 5>},

    {hosting_meter, "http.server.active_requests", active_requests},
    {"Microsoft.AspNetCore.Routing", "aspnetcore.routing.match_attempts", route_matches},
    {limiter_meter, "aspnetcore.rate_limiting.queued_requests", rate_limiter<QueueFigure::waiters>},
    {limiter_meter, "aspnetcore.rate_limiting.active_request_leases", rate_limiter<QueueFigure::in_use>},
    {"System.Net.Http", "http.client.active_requests", http_calls},
    {"System.Net.Http", "http.client.open_connections", http_connections},
    // Npgsql 8 and 9, and then 10.
    {"Npgsql", "db.client.connections.usage", npgsql_pool<QueueFigure::in_use>},
    {"Npgsql", "db.client.connections.pending_requests", npgsql_pool<QueueFigure::waiters>},
    {"Npgsql", "db.client.connections.max", npgsql_pool<QueueFigure::capacity>},
    {"Npgsql", "db.client.connection.count", npgsql_pool<QueueFigure::in_use>},
    {"Npgsql", "db.client.connection.npgsql.pending_requests", npgsql_pool<QueueFigure::waiters>},
    {"Npgsql", "db.client.connection.max", npgsql_pool<QueueFigure::capacity>},
};

/// The fields with which each event of a series begins.
struct SeriesHead {
  explicit SeriesHead(Bytes& payload) {
    payload.skip_text();  // The session.
    meter = payload.text();
    payload.skip_text();  // The meter's version.
    instrument = payload.text();
    payload.skip_text();  // The unit.
    tags = payload.text();
  }

  std::string meter, instrument, tags;
};

Decoded decode_sum(Bytes payload) {
  SeriesHead head(payload);
  const auto* known = std::ranges::find_if(instruments, [&](const Instrument& instrument) {
    return instrument.name == head.instrument && instrument.meter == head.meter;
  });
  payload.skip_text();  // This tick's change.
  if (known == std::end(instruments) || payload.empty()) return std::nullopt;
  const auto value = parse_number(payload.text());
  return value ? known->decode({std::move(head.tags), *value}) : std::nullopt;
}

Decoded decode_histogram(Bytes payload) {
  SeriesHead head(payload);
  const std::string route = Series{std::move(head.tags)}.route();
  const std::string quantiles = payload.text();
  if (head.instrument != duration_histogram || route.empty() || payload.empty()) return std::nullopt;
  RouteFinished finished{.route = route, .count = std::max(payload.read<std::int32_t>(), 0)};
  finished.time = from_seconds(payload.read<double>());
  for (const std::string_view quantile : text::split(quantiles, ';')) {
    if (quantile.starts_with("0.5=")) finished.p50 = from_seconds(parse_number(quantile.substr(4)));
    if (quantile.starts_with("0.99=")) finished.p99 = from_seconds(parse_number(quantile.substr(5)));
  }
  return finished;
}

struct EventCounter {
  std::string_view name;
  Counter counter;
};

constexpr EventCounter event_counter_names[]{
    {"threadpool-thread-count", Counter::threads},
    {"threadpool-queue-length", Counter::queued},
    {"threadpool-completed-items-count", Counter::completed},
    {"monitor-lock-contention-count", Counter::lock_contentions},
    {"active-timer-count", Counter::timers},
    {"assembly-count", Counter::assemblies},
    {"methods-jitted-count", Counter::jitted_methods},
    {"total-pause-time-by-gc", Counter::gc_paused_ms},
    {"gen-0-gc-count", Counter::gen0_collections},
    {"gen-1-gc-count", Counter::gen1_collections},
    {"gen-2-gc-count", Counter::gen2_collections},
    {"gen-0-size", Counter::gen0_bytes},
    {"gen-1-size", Counter::gen1_bytes},
    {"gen-2-size", Counter::gen2_bytes},
    {"loh-size", Counter::large_object_bytes},
    {"poh-size", Counter::pinned_object_bytes},
};

}  // namespace

std::string instrument_list(bool has_pool, bool has_requests) {
  std::vector<std::string> names;
  for (const Instrument& instrument : instruments) {
    if (instrument.meter == runtime_meter ? has_pool : has_requests)
      names.push_back(fmt::format("{}\\{}", instrument.meter, instrument.name));
  }
  if (has_requests) names.push_back(fmt::format("{}\\{}", hosting_meter, duration_histogram));
  return fmt::format("{}", fmt::join(names, ","));
}

std::optional<Happening> decode_meter(const Record& record) {
  enum : std::uint32_t {
    tick_ends = 3,
    counter = 4,
    histogram = 6,
    too_many_histograms = 13,
    another_session = 15,
    up_down_counter = 16,
    other_settings = 17,
  };
  switch (record.type.id) {
    case tick_ends: return MetersTicked{};
    case counter:
    case up_down_counter: return decode_sum(record.payload);
    case histogram: return decode_histogram(record.payload);
    case too_many_histograms: return HistogramsExhausted{};
    case another_session:
    case other_settings: return MetersRefused{};
    default: return std::nullopt;
  }
}

std::optional<Happening> decode_event_counter(const Record& record) {
  if (record.type.name != "EventCounters") return std::nullopt;
  const std::string name = text_field(record.type.fields, record.payload, "Name").value_or("");
  const auto* known = std::ranges::find(event_counter_names, name, &EventCounter::name);
  if (known == std::end(event_counter_names)) return std::nullopt;
  if (const auto level = sane(double_field(record.type.fields, record.payload, "Mean")))
    return CounterRead{known->counter, *level};
  const auto increase = sane(double_field(record.type.fields, record.payload, "Increment"));
  return increase ? Decoded(CounterRead{known->counter, *increase, true}) : std::nullopt;
}

}  // namespace poolwatch::dotnet::trace
