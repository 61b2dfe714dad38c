#include <cmath>

#include "formats/catalog.hpp"

namespace poolwatch::formats {
namespace {

struct PoolNow {
  const Observation& pool;
  const Findings& findings;
};

Readings thread_count(const PoolNow& now) { return only(now.pool.threads); }
Readings queue_length(const PoolNow& now) { return only(now.pool.queued); }
Readings completed_total(const PoolNow& now) { return only(now.pool.completed); }
Readings completed_lately(const PoolNow& now) {
  const auto rate = now.findings.completed_per_second;
  return rate ? only(std::round(*rate)) : Readings();
}
Readings cpu_usage(const PoolNow& now) { return only(now.findings.cpu_percent); }
Readings cpu_count(const PoolNow& now) { return only(now.pool.processors); }

// HELP texts carry the names that .NET gives its instruments and counters.
constexpr std::string_view net9_threads = "dotnet.thread_pool.thread.count: the pool's threads.";
constexpr std::string_view net9_queue = "dotnet.thread_pool.queue.length: work items that are queued.";
constexpr std::string_view net9_completed =
    "dotnet.thread_pool.work_item.count: work items that have completed.";
constexpr std::string_view legacy_threads = "ThreadPool Thread Count";
constexpr std::string_view legacy_queue = "ThreadPool Queue Length";
constexpr std::string_view legacy_completed = "ThreadPool Completed Work Item Count";
constexpr std::string_view legacy_cpu = "CPU Usage (%)";
constexpr std::string_view processors_help = "Processors that the pool may use.";

// clang-format off
constexpr Metric<PoolNow> dotnet_metrics[]{
  {net9, "dotnet_thread_pool_thread_count", gauge, net9_threads, thread_count},
  {net9, "dotnet_thread_pool_queue_length", gauge, net9_queue, queue_length},
  // .NET 9 and 10 declare these two levels as counters by mistake, and dashboards query the result.
  {net9_total, "dotnet_thread_pool_thread_count_total", counter, net9_threads, thread_count},
  {net9_total, "dotnet_thread_pool_queue_length_total", counter, net9_queue, queue_length},
  {any_net9, "dotnet_thread_pool_work_item_count_total", counter, net9_completed, completed_total},
  {any_net9, "dotnet_process_cpu_count", gauge, processors_help, cpu_count},

  {legacy, "system_runtime_threadpool_thread_count", gauge, legacy_threads, thread_count},
  {legacy, "system_runtime_threadpool_queue_length", gauge, legacy_queue, queue_length},
  {legacy, "system_runtime_threadpool_completed_items_count_total", counter, legacy_completed, completed_total},
  {legacy, "system_runtime_cpu_usage", gauge, legacy_cpu, cpu_usage},

  {otel_net8, "process_runtime_dotnet_thread_pool_threads_count", gauge, legacy_threads, thread_count},
  {otel_net8, "process_runtime_dotnet_thread_pool_queue_length", gauge, legacy_queue, queue_length},
  {otel_net8, "process_runtime_dotnet_thread_pool_completed_items_count_total", counter, legacy_completed,
   completed_total},
  {otel_net8, "process_cpu_count", gauge, processors_help, cpu_count},

  {dotnet_monitor, "systemruntime_threadpool_thread_count", gauge, legacy_threads, thread_count},
  {dotnet_monitor, "systemruntime_threadpool_queue_length", gauge, legacy_queue, queue_length},
  {dotnet_monitor, "systemruntime_threadpool_completed_items_count", gauge, legacy_completed, completed_lately},
  {dotnet_monitor, "systemruntime_cpu_usage_ratio", gauge, legacy_cpu, cpu_usage},
};
// clang-format on

}  // namespace

void add_dotnet_metrics(Families& families, const Observation& pool, const Findings& findings,
                        const Labels& labels) {
  families.add(dotnet_metrics, PoolNow{pool, findings}, labels);
}

}  // namespace poolwatch::formats
