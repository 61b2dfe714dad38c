#include "model/series.hpp"

#include <array>
#include <chrono>
#include <cstdint>
#include <type_traits>

namespace poolwatch {
inline namespace model {
namespace {

/// A number in a member of Point. The series is `Scale` times that number.
template <auto Member, int Scale = 1>
constexpr Series::Access number{
    [](const Point& point) {
      const auto& figure = point.*Member;
      return figure ? std::optional(static_cast<double>(*figure) * Scale) : std::nullopt;
    },
    [](Point& point, double value) {
      using Number = typename std::remove_reference_t<decltype(point.*Member)>::value_type;
      point.*Member = static_cast<Number>(value / Scale);
    }};

/// A duration in a member of Point, in whole milliseconds.
template <auto Member>
constexpr Series::Access whole_ms{
    [](const Point& point) {
      const std::optional<Duration>& duration = point.*Member;
      return duration ? std::optional<double>(*duration / std::chrono::milliseconds(1)) : std::nullopt;
    },
    [](Point& point, double ms) {
      point.*Member = std::chrono::milliseconds(static_cast<std::int64_t>(ms));
    }};

template <int WorkerStates::*State>
constexpr Series::Access workers_in{[](const Point& point) {
                                      return point.workers ? std::optional<double>((*point.workers).*State)
                                                           : std::nullopt;
                                    },
                                    [](Point& point, double count) {
                                      if (!point.workers) point.workers.emplace();
                                      (*point.workers).*State = static_cast<int>(count);
                                    }};

constexpr Series::Access idle{
    [](const Point& point) -> std::optional<double> { return idle_workers(point.threads, point.workers); }};

constexpr Chart threads{"Threads", "count", 4};
constexpr Chart queue{"Queue length", "count", 10};
constexpr Chart oldest{"Oldest queued item", "duration", 200};
constexpr Chart completed{"Completed a second", "count", 10};
constexpr Chart latency{"Latency, p99", "duration", 10};
constexpr Chart cpu{"CPU", "percent", 100};
constexpr Chart gc{.title = "GC pauses", .unit = "percent", .least_top = 100, .is_optional = true};

// clang-format off
constexpr auto table = std::to_array<Series>({
    {"blocked",              workers_in<&WorkerStates::blocked>,    {&threads, "Blocked", "orange", "layer"}},
    {"running",              workers_in<&WorkerStates::running>,    {&threads, "Running", "blue", "layer"}},
    {"idle",                 idle,                                  {&threads, "Idle", "grey", "layer"}},
    {"threads",              number<&Point::threads>,               {&threads, "State unknown", "slate", "total"}},
    {"min_threads",          number<&Point::min_threads>,           {&threads, "Min", "text", "limit"}},
    {"max_threads",          number<&Point::max_threads>,           {&threads, "Max", "red", "limit"}},
    {"queued",               number<&Point::queued>,                {&queue, "Queued", "violet", "area"}},
    {"oldest_queued_ms",     whole_ms<&Point::oldest_queued_age>,   {&oldest, "Age", "violet", "area"}},
    {"completed_per_second", number<&Point::completed_per_second>,  {&completed, "Rate", "green", "area"}},
    {"latency_p99_ms",       number<&Point::latency_p99, 1000>,     {&latency, "p99", "teal", "area"}},
    {"latency_p50_ms",       number<&Point::latency_p50, 1000>,     {&latency, "p50", "muted", "line"}},
    {"cpu_percent",          number<&Point::cpu_percent>,           {&cpu, "CPU", "blue", "area"}},
    {"gc_pause_percent",     number<&Point::gc_pause_percent>,      {&gc, "Paused", "pink", "area"}},
});
// clang-format on

}  // namespace

std::span<const Series> all_series() { return table; }

}  // namespace model
}  // namespace poolwatch
