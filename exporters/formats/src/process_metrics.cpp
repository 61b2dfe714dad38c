#include "formats/catalog.hpp"

namespace poolwatch::formats {
namespace {

Readings cpu_time_by_mode(const ProcessStats& process) {
  return {{"user", process.cpu.user}, {"system", process.cpu.system}};
}
Readings resident_memory(const ProcessStats& process) { return only(process.resident_bytes); }
Readings shared_objects(const ProcessStats& process) { return only(process.assemblies); }
Readings runtime_timers(const ProcessStats& process) { return only(process.timers); }
Readings lock_contentions(const ProcessStats& process) { return only(process.lock_contentions); }

constexpr std::string_view runtime_timers_help = "Timers that are pending.";
constexpr std::string_view contentions_help = "Times that a thread had to wait for a .NET lock.";
constexpr std::string_view cpu_time_help = "CPU time of the process.";
constexpr std::string_view resident_help = "Resident memory.";
constexpr std::string_view assemblies_help = "Loaded assemblies; in a C++ process, shared objects.";

constexpr Metric<ProcessStats> process_metrics[]{
    {always, "process_cpu_seconds_total", counter, cpu_time_help,
     [](auto& process) { return only(process.cpu.total()); }},
    {always, "process_resident_memory_bytes", gauge, resident_help, resident_memory},
    {always, "process_virtual_memory_bytes", gauge, "Virtual memory.",
     [](auto& process) { return only(process.virtual_bytes); }},
    {always, "process_start_time_seconds", gauge, "When the process started, as Unix time.",
     [](auto& process) { return only(process.start_time.time_since_epoch()); }},
    {always, "process_open_fds", gauge, "Open file descriptors.",
     [](auto& process) { return only(process.open_descriptors); }},
    {always, "process_max_fds", gauge, "The limit on open file descriptors.",
     [](auto& process) { return only(process.max_descriptors); }},

    {any_net9, "dotnet_process_cpu_time_seconds_total", counter, cpu_time_help, cpu_time_by_mode, "cpu_mode"},
    {any_net9, "dotnet_process_memory_working_set_bytes", gauge, resident_help, resident_memory},
    {any_net9, "dotnet_assembly_count", gauge, assemblies_help, shared_objects},
    {any_net9, "dotnet_timer_count", gauge, runtime_timers_help, runtime_timers},
    {any_net9, "dotnet_monitor_lock_contentions_total", counter, contentions_help, lock_contentions},

    {legacy, "process_working_set_bytes", gauge, resident_help, resident_memory},
    {legacy, "process_num_threads", gauge, "Threads of every kind.",
     [](auto& process) { return only(process.threads); }},

    {otel_net8, "process_cpu_time_seconds_total", counter, cpu_time_help, cpu_time_by_mode, "state"},
    {otel_net8, "process_runtime_dotnet_assemblies_count", gauge, assemblies_help, shared_objects},
    {otel_net8, "process_runtime_dotnet_timer_count", gauge, runtime_timers_help, runtime_timers},
    {otel_net8, "process_runtime_dotnet_monitor_lock_contention_count_total", counter, contentions_help,
     lock_contentions},
};

}  // namespace

void add_process_metrics(Families& families, const ProcessStats& process, const Labels& labels) {
  families.add(process_metrics, process, labels);
}

}  // namespace poolwatch::formats
