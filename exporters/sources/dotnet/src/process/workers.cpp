#include "process/workers.hpp"

#include "process/proc.hpp"

namespace poolwatch::dotnet {
namespace {

void for_each_worker(int pid, const auto& visit) {
  const std::filesystem::path tasks = proc_folder(pid) / "task";
  for (const int id : list_ids(tasks)) {
    const std::filesystem::path folder = tasks / std::to_string(id);
    const auto stat = read_stat(folder);
    if (stat && stat->name == ".NET TP Worker") visit(folder, *stat);
  }
}

}  // namespace

WorkerThreads read_workers(int pid, const WorkerThreads& earlier) {
  WorkerThreads workers;
  for_each_worker(pid, [&](const std::filesystem::path& folder, const TaskStat& stat) {
    const std::string status = read_file(folder / "status").value_or("");
    const auto ids = numbers_after(status, "NSpid:");
    const auto switches = numbers_after(status, "voluntary_ctxt_switches:");
    if (ids.empty() || switches.empty()) return;

    const std::string sleeps_in = read_file(folder / "wchan").value_or("0");
    const auto id = static_cast<std::uint64_t>(ids.back());
    WorkerThread& worker =
        workers[id] = {.is_asleep = stat.state == 'S' || stat.state == 'D',
                       .may_be_on_lock = sleeps_in == "0" || sleeps_in.find("futex") != std::string::npos,
                       .cpu_ticks = stat.user_ticks + stat.system_ticks,
                       .switches = switches.front(),
                       .unmoved_since = Clock::now()};
    const auto before = earlier.find(id);
    if (before != earlier.end() && worker.is_asleep && before->second.switches == worker.switches) {
      worker.unmoved_since = before->second.unmoved_since;
    }
  });
  return workers;
}

int count_runnable_workers(int pid) {
  int count = 0;
  for_each_worker(pid, [&](const auto& /*folder*/, const TaskStat& stat) { count += stat.state == 'R'; });
  return count;
}

}  // namespace poolwatch::dotnet
