#include "process/settings.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cstdlib>
#include <sstream>

#include "proc/proc.hpp"
#include "process/discovery.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet {
namespace {

namespace json = boost::json;

/// Null if the file is missing or broken.
json::value read_beside_assembly(const Process& process, const char* extension) {
  std::string text =
      read_file(process.file(entry_assembly(process).replace_extension(extension))).value_or("");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  json::parse_options lenient;
  lenient.allow_comments = true;
  std::error_code broken;
  return json::parse(text, broken, {}, lenient);
}

const json::value& member(const json::value& parent, std::string_view key) {
  static const json::value none;
  const json::value* found = parent.is_object() ? parent.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : none;
}

const json::object& members(const json::value& parent) {
  static const json::object none;
  return parent.is_object() ? parent.get_object() : none;
}

std::optional<int> thread_count(const std::optional<std::string>& text, int base) {
  constexpr long most = 32767;  // The runtime counts threads in 16 bits.
  if (!text) return std::nullopt;
  char* end = nullptr;
  const long count = std::strtol(text->c_str(), &end, base);
  return *end == '\0' && count > 0 && count <= most ? std::optional(static_cast<int>(count)) : std::nullopt;
}

std::optional<int> read_limit(const Process& process, const json::value& config, const std::string& which) {
  for (const std::string prefix : {"DOTNET_", "COMPlus_"}) {
    const auto variable =
        read_variable(process.pid, (prefix + "ThreadPool_Force").append(which) + "WorkerThreads");
    if (variable) return thread_count(variable, 16);
  }
  const json::value& properties = member(member(config, "runtimeOptions"), "configProperties");
  const json::value& limit = member(properties, "System.Threading.ThreadPool." + which + "Threads");
  return thread_count(limit.is_string() ? std::string(limit.get_string()) : json::serialize(limit), 10);
}

/// In whole CPUs, rounded up, from the files of either version of cgroups.
std::optional<std::int64_t> cpu_quota(const std::filesystem::path& group) {
  std::istringstream numbers(read_file(group / "cpu.max").value_or("") +
                             read_file(group / "cpu.cfs_quota_us").value_or("") +
                             read_file(group / "cpu.cfs_period_us").value_or(""));
  std::int64_t quota = 0;
  std::int64_t period = 0;
  numbers >> quota >> period;
  return quota > 0 && period > 0 ? std::optional((quota - 1) / period + 1) : std::nullopt;
}

std::optional<int> count_processors(const Process& process) {
  if (const auto set = thread_count(read_variable(process.pid, "DOTNET_PROCESSOR_COUNT"), 10)) return set;
  std::array<cpu_set_t, 8> allowed{};
  if (sched_getaffinity(process.pid, sizeof allowed, allowed.data()) != 0) return std::nullopt;
  std::int64_t count = CPU_COUNT_S(sizeof allowed, allowed.data());

  // A container has its own group at the top of the mount. Elsewhere it is below, at the path in these lines.
  const std::string groups = read_file(proc_folder(process.pid) / "cgroup").value_or("");
  for (const std::string_view line : text::split(groups, '\n')) {
    const auto parts = text::split(line, ':');
    if (parts.size() < 3) continue;
    std::filesystem::path group = process.file("/sys/fs/cgroup") / parts[1];
    for (const std::string_view name : text::split(parts[2], '/')) {
      if (name == "..") break;
      count = std::min(count, cpu_quota(group /= name).value_or(count));
    }
  }
  return static_cast<int>(count);
}

}  // namespace

PoolSettings read_pool_settings(const Process& process) {
  const json::value config = read_beside_assembly(process, ".runtimeconfig.json");
  PoolSettings settings{count_processors(process), read_limit(process, config, "Min"),
                        read_limit(process, config, "Max")};
  // The runtime raises the maximum to the minimum, which is at first the number of processors.
  if (settings.max_threads) {
    settings.max_threads =
        std::max(settings.max_threads, settings.min_threads ? settings.min_threads : settings.processors);
  }
  return settings;
}

std::set<std::string> read_package_assemblies(const Process& process) {
  const json::value dependencies = read_beside_assembly(process, ".deps.json");
  std::set<std::string> assemblies;
  for (const auto& target : members(member(dependencies, "targets"))) {
    for (const auto& library : members(target.value())) {
      if (member(member(member(dependencies, "libraries"), library.key()), "type") != "package") continue;
      for (const auto& file : members(member(library.value(), "runtime"))) {
        assemblies.insert(std::filesystem::path(file.key_c_str()).filename());
      }
    }
  }
  return assemblies;
}

}  // namespace poolwatch::dotnet
