#include <numeric>

#include "formats/catalog.hpp"
#include "generations.hpp"

namespace poolwatch::formats {
namespace {

Readings each_generation(const auto& figures) {
  Readings readings;
  if (!figures) return readings;
  for (std::size_t i = 0; i < figures->size(); ++i)
    readings.emplace_back(generation_names.at(i), (*figures)[i]);
  return readings;
}

Readings collections_by_oldest(const GcStats& gc) { return each_generation(gc.collections); }
Readings heap_sizes(const GcStats& gc) { return each_generation(gc.generation_bytes); }

/// As GC.CollectionCount: to collect a generation is to collect the younger ones too.
std::uint64_t times_collected(const std::array<std::uint64_t, 3>& by_oldest, int generation) {
  return std::accumulate(by_oldest.begin() + generation, by_oldest.end(), std::uint64_t{0});
}

template <int Generation>
Readings collections_of(const GcStats& gc) {
  return gc.collections ? only(times_collected(*gc.collections, Generation)) : Readings();
}

Readings collections_of_each(const GcStats& gc) {
  if (!gc.collections) return {};
  return {{"0", times_collected(*gc.collections, 0)},
          {"1", times_collected(*gc.collections, 1)},
          {"2", times_collected(*gc.collections, 2)}};
}

template <std::size_t Generation>
Readings size_of(const GcStats& gc) {
  return gc.generation_bytes ? only(std::get<Generation>(*gc.generation_bytes)) : Readings();
}

template <class Unit>
Readings paused_in(const GcStats& gc) {
  return gc.paused ? only(std::chrono::duration<double, Unit>(*gc.paused).count()) : Readings();
}

constexpr std::string_view paused_help = "Time for which the garbage collector paused the process.";
constexpr std::string_view by_oldest_help =
    "Garbage collections, each under the oldest generation that it collected.";
constexpr std::string_view collected_help =
    "Collections of this generation, including those of an older one.";
constexpr std::string_view heap_help = "Bytes in this part of the heap, as of the last collection.";

// dotnet-monitor's pause time and collections are left out. They are increases over an interval that the
// series does not state.
// clang-format off
constexpr Metric<GcStats> gc_metrics[]{
  {any_net9, "dotnet_gc_pause_time_seconds_total", counter, paused_help, paused_in<std::ratio<1>>},
  {any_net9, "dotnet_gc_collections_total", counter, by_oldest_help, collections_by_oldest, "gc_heap_generation"},
  {any_net9, "dotnet_gc_last_collection_heap_size_bytes", gauge, heap_help, heap_sizes, "gc_heap_generation"},

  {otel_net8, "process_runtime_dotnet_gc_duration_nanoseconds_total", counter, paused_help, paused_in<std::nano>},
  {otel_net8, "process_runtime_dotnet_gc_collections_count_total", counter, by_oldest_help, collections_by_oldest,
   "generation"},
  {otel_net8, "process_runtime_dotnet_gc_heap_size_bytes", gauge, heap_help, heap_sizes, "generation"},

  {legacy, "system_runtime_total_pause_time_by_gc_total", counter,
   "Milliseconds for which the garbage collector paused the process.", paused_in<std::milli>},
  {legacy, "dotnet_collection_count_total", counter, collected_help, collections_of_each, "generation"},
  {legacy, "system_runtime_gen_0_gc_count_total", counter, collected_help, collections_of<0>},
  {legacy, "system_runtime_gen_1_gc_count_total", counter, collected_help, collections_of<1>},
  {legacy, "system_runtime_gen_2_gc_count_total", counter, collected_help, collections_of<2>},
  {legacy, "system_runtime_gen_0_size", gauge, heap_help, size_of<0>},
  {legacy, "system_runtime_gen_1_size", gauge, heap_help, size_of<1>},
  {legacy, "system_runtime_gen_2_size", gauge, heap_help, size_of<2>},
  {legacy, "system_runtime_loh_size", gauge, heap_help, size_of<3>},
  {legacy, "system_runtime_poh_size", gauge, heap_help, size_of<4>},

  {dotnet_monitor, "systemruntime_gen_0_size_bytes", gauge, heap_help, size_of<0>},
  {dotnet_monitor, "systemruntime_gen_1_size_bytes", gauge, heap_help, size_of<1>},
  {dotnet_monitor, "systemruntime_gen_2_size_bytes", gauge, heap_help, size_of<2>},
  {dotnet_monitor, "systemruntime_loh_size_bytes", gauge, heap_help, size_of<3>},
  {dotnet_monitor, "systemruntime_poh_size_bytes", gauge, heap_help, size_of<4>},
};
// clang-format on

}  // namespace

void add_gc_metrics(Families& families, const GcStats& gc, const Labels& labels) {
  families.add(gc_metrics, gc, labels);
}

}  // namespace poolwatch::formats
