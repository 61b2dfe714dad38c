#include "process/discovery.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "live/socket.hpp"
#include "proc/proc.hpp"

namespace poolwatch::dotnet::live {

bool has_several_threads(int pid) {
  constexpr nlink_t links_with_one_thread = 3;
  struct stat tasks {};
  return stat((proc::proc_folder(pid) / "task").c_str(), &tasks) == 0 &&
         tasks.st_nlink > links_with_one_thread;
}

bool has_runtime_thread(int pid) {
  // The runtime starts its own threads before the program can start any.
  constexpr std::size_t first_few = 12;
  const std::filesystem::path tasks = proc::proc_folder(pid) / "task";
  std::vector<int> threads = proc::list_ids(tasks);
  threads.resize(std::min(threads.size(), first_few));
  return std::ranges::any_of(threads, [&](int thread) {
    return proc::read_file(tasks / std::to_string(thread) / "comm").value_or("").starts_with(".NET ");
  });
}

bool has_runtime(const Process& process) {
  return has_runtime_thread(process.pid) || locate_socket(process).is_open();
}

std::vector<Process> list_processes() {
  std::vector<Process> found;
  for (const int pid : proc::list_ids("/proc")) {
    try {
      if (!has_several_threads(pid)) continue;
      if (Process process = Process::with_pid(pid); has_runtime(process)) found.push_back(std::move(process));
    } catch (const AttachError&) {
      continue;  // It has just ended.
    }
  }
  std::ranges::stable_sort(found, {}, &Process::start_ticks);
  return found;
}

}  // namespace poolwatch::dotnet::live
