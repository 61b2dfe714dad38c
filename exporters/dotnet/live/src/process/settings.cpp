#include "live/settings.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cstdlib>

#include "live/root.hpp"
#include "os/processor_count.hpp"
#include "proc/proc.hpp"
#include "text/text.hpp"
#include "trace/dotnet_json.hpp"

namespace poolwatch::dotnet::live {
namespace {

namespace json = boost::json;
using trace::member;

/// Where the entry assembly was loaded from, whatever has since become of the links that led there. Nothing
/// if it has been deleted or replaced, or is part of a single-file build.
std::optional<std::filesystem::path> mapped_entry_assembly(const Process& process) {
  constexpr std::size_t most_bytes = std::size_t{32} << 20;
  const std::string ending = '/' + process.entry_assembly().filename().native();
  const std::string maps = proc::read_file(proc::proc_folder(process.pid) / "maps", most_bytes).value_or("");
  for (const std::string_view line : text::split(maps, '\n')) {
    if (line.ends_with(ending)) return line.substr(line.find('/'));
  }
  return std::nullopt;
}

bool is_older_than(const proc::Descriptor& file, const Process& process) {
  struct stat status {};
  timespec since_boot{};
  if (fstat(file.number(), &status) != 0 || clock_gettime(CLOCK_BOOTTIME, &since_boot) != 0) return false;
  const auto duration = [](timespec time) {
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
  };
  // The start is rounded down to a tick.
  const Duration started =
      Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK) * (process.start_ticks + 1);
  return Time(duration(status.st_ctim)) <= std::chrono::system_clock::now() - duration(since_boot) + started;
}

std::optional<int> whole_number(const std::string& text, int base, long most) {
  char* end = nullptr;
  const long number = std::strtol(text.c_str(), &end, base);
  const bool is_valid = !text.empty() && *end == '\0' && number >= 0 && number <= most;
  return is_valid ? std::optional(static_cast<int>(number)) : std::nullopt;
}

std::optional<int> read_runtime_variable(const Process& process, const std::string& name, int base,
                                         long most) {
  auto text = proc::read_variable(process.pid, "DOTNET_" + name);
  if (!text) text = proc::read_variable(process.pid, "COMPlus_" + name);
  return text ? whole_number(*text, base, most) : std::nullopt;
}

/// 0 if it is not set, and nothing if that is unknown.
std::optional<int> read_limit(const Process& process, const std::optional<json::value>& config,
                              const std::string& which) {
  constexpr long most = 32767;  // The runtime counts threads in 16 bits.
  if (const auto set = read_runtime_variable(process, "ThreadPool_Force" + which + "WorkerThreads", 16, most))
    return set;
  if (!config) return std::nullopt;
  const json::value& limit = member(*config, "System.Threading.ThreadPool." + which + "Threads");
  return whole_number(limit.is_string() ? std::string(limit.get_string()) : json::serialize(limit), 0, most)
      .value_or(0);
}

std::optional<int> count_processors(const Process& process) {
  constexpr long most = 65535;
  if (const auto set = read_runtime_variable(process, "PROCESSOR_COUNT", 10, most); set > 0) return set;
  const auto found = os::processor_count_of_process(process.pid);
  return found ? std::optional(found->count) : std::nullopt;
}

}  // namespace

std::optional<json::value> read_config_properties(const Process& process) {
  auto path = mapped_entry_assembly(process);
  if (!path || std::ranges::count(process.arguments, "--runtimeconfig") > 0) return std::nullopt;
  const proc::Descriptor file = Root(process).locate_file(path->replace_extension(".runtimeconfig.json"));
  const auto text = is_older_than(file, process) ? proc::read_file(path_of(file)) : std::nullopt;
  if (!text) return std::nullopt;
  return member(member(trace::parse_dotnet_json(*text), "runtimeOptions"), "configProperties");
}

trace::SettingsRead read_pool_settings(const Process& process) {
  trace::SettingsRead settings{.processors = count_processors(process)};
  const auto config = read_config_properties(process);
  const auto min = read_limit(process, config, "Min");
  const auto max = read_limit(process, config, "Max");
  // The runtime ignores both if they contradict each other, so neither is known without the other.
  if (!min || !max || (*max > 0 && *min > *max)) return settings;
  if (*min > 0) settings.min_threads = min;
  // It raises a lone maximum to the number of processors.
  if (*max > 0) settings.max_threads = *min > 0 ? max : std::max(max, settings.processors);
  return settings;
}

proc::Descriptor open_entry_assembly(const Process& process) {
  // A runtime that has only just started has not yet mapped it.
  proc::Descriptor file =
      Root(process).open_file(mapped_entry_assembly(process).value_or(process.entry_assembly()));
  return is_older_than(file, process) ? std::move(file) : proc::Descriptor(-1);
}

std::filesystem::path deps_file(const Process& process) {
  const std::vector<std::string>& arguments = process.arguments;
  const auto option = std::ranges::find(arguments, "--depsfile");
  if (arguments.end() - option > 1) return *std::next(option);
  return mapped_entry_assembly(process).value_or(process.entry_assembly()).replace_extension(".deps.json");
}

trace::Authors read_authors(const Process& process) {
  return trace::Authors(Root(process).read(deps_file(process)).value_or(""));
}

}  // namespace poolwatch::dotnet::live
