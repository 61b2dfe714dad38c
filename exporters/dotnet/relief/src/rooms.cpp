#include "rooms.hpp"

#include <algorithm>
#include <cstdlib>

#include "os/cgroups.hpp"
#include "proc/proc.hpp"

namespace poolwatch::dotnet::relief {
namespace {

using Amount = std::optional<std::int64_t>;

/// A worker itself keeps about 45 KB resident. The rest is for the request that it holds.
constexpr std::int64_t memory_for_each_thread = 256 << 10;
/// Its stack and its signal stack, each with a guard.
constexpr std::int64_t mappings_for_each_thread = 4;

/// Nothing for "unlimited".
Amount number_after(std::string_view text, std::string_view key) {
  const auto numbers = proc::numbers_after(text, key);
  return numbers.empty() ? Amount() : numbers.front();
}

std::string read_or_empty(const std::filesystem::path& path) { return proc::read_file(path).value_or(""); }

/// RLIMIT_NPROC counts all threads of the real user, of which we see those in our pid namespace.
std::int64_t count_threads_of_user(Amount user) {
  std::int64_t threads = 0;
  for (const int pid : proc::list_ids("/proc")) {
    const std::string status = read_or_empty(proc::proc_folder(pid) / "status");
    if (number_after(status, "Uid:") == user) threads += number_after(status, "Threads:").value_or(0);
  }
  return threads;
}

/// From the fourth field of /proc/loadavg, as in "2/815".
Amount count_threads_of_machine() {
  const std::string load = read_or_empty("/proc/loadavg");
  const std::size_t slash = load.find('/');
  return slash == std::string::npos ? Amount() : number_after(std::string_view(load).substr(slash), "/");
}

std::int64_t stack_bytes(int pid, const std::string& limits) {
  std::int64_t bytes = std::max<std::int64_t>(number_after(limits, "Max stack size").value_or(0), 8 << 20);
  for (const char* name :
       {"DOTNET_DefaultStackSize", "COMPlus_DefaultStackSize", "DOTNET_Thread_DefaultStackSize"}) {
    const std::string value = proc::read_variable(pid, name).value_or("");
    bytes = std::max<std::int64_t>(bytes, std::strtoll(value.c_str(), nullptr, 16));
  }
  return bytes;
}

}  // namespace

Rooms read_rooms(const live::Process& process) {
  constexpr std::int64_t kib = 1024;
  const std::filesystem::path folder = proc::proc_folder(process.pid);
  const std::string limits = read_or_empty(folder / "limits");
  const std::string status = read_or_empty(folder / "status");
  const auto used_bytes = [&](std::string_view key) { return number_after(status, key).value_or(0) * kib; };
  const auto kernel_setting = [](const std::string& name) {
    return number_after(read_or_empty("/proc/sys/" + name), "");
  };

  const os::Cgroups cgroups(process.pid);
  const os::CgroupLimit tasks = cgroups.tasks_left();
  const os::CgroupLimit memory = cgroups.memory_left();
  Rooms rooms{.has_hidden_limits = !tasks.is_visible || tasks.has_failed || memory.has_failed};
  const auto add = [&](const char* name, Amount limit, Amount used, std::int64_t for_each_thread = 1) {
    if (limit && used) rooms.known.push_back({(*limit - *used) / for_each_thread, name});
  };
  add("its pids.max", tasks.amount, 0);
  add("its memory limit", memory.amount, 0, memory_for_each_thread);
  add("its limit on processes (ulimit -u)", number_after(limits, "Max processes"),
      count_threads_of_user(number_after(status, "Uid:")));
  // Starting a thread takes a pipe for a moment, and the request on it may open a socket.
  add("its limit on open files", number_after(limits, "Max open files"),
      proc::count_open_descriptors(process.pid));
  const std::int64_t stack = stack_bytes(process.pid, limits);
  add("its limit on address space", number_after(limits, "Max address space"), used_bytes("VmSize:"), stack);
  add("its limit on data size", number_after(limits, "Max data size"), used_bytes("VmData:"), stack);

  add("the machine's free memory", number_after(read_or_empty("/proc/meminfo"), "MemAvailable:"), 0,
      memory_for_each_thread / kib);
  add("kernel.threads-max", kernel_setting("kernel/threads-max"), count_threads_of_machine());
  add("kernel.pid_max", kernel_setting("kernel/pid_max"), count_threads_of_machine());
  // Reading a process's mappings holds up its threads, so those that are not a thread's are only allowed for.
  constexpr std::int64_t other_mappings = 10'000;
  add("vm.max_map_count", kernel_setting("vm/max_map_count"),
      other_mappings + mappings_for_each_thread * number_after(status, "Threads:").value_or(0),
      mappings_for_each_thread);
  return rooms;
}

}  // namespace poolwatch::dotnet::relief
