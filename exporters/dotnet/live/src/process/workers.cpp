#include "process/workers.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "proc/descriptor.hpp"
#include "proc/proc.hpp"

namespace poolwatch::dotnet {
namespace {

constexpr std::string_view worker_name = ".NET TP Worker";

/// The threads of a process in /proc. Their files are most of what a starved process costs us, so each takes
/// one short path and one read.
class Tasks {
 public:
  explicit Tasks(int pid)
      : path_(proc_folder(pid) / "task"), folder_(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {}

  std::vector<int> ids() const { return list_ids(path_); }

  /// Empty if the thread has ended.
  std::string read(int id, std::string_view name) const {
    const Descriptor file(
        openat(folder_.number(), fmt::format("{}/{}", id, name).c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 16384> text;  // A status is ten times shorter, unless the user is in many groups.
    const ssize_t count = ::read(file.number(), text.data(), text.size());
    return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  }

 private:
  std::filesystem::path path_;
  Descriptor folder_;
};

bool has_field(std::string_view status, std::string_view key, std::string_view start) {
  return status.find(fmt::format("{}:\t{}", key, start)) != std::string_view::npos;
}

}  // namespace

WorkerThreads read_workers(int pid, const WorkerThreads& earlier) {
  const Tasks tasks(pid);
  WorkerThreads workers;
  for (const int task : tasks.ids()) {
    const std::string status = tasks.read(task, "status");
    if (!has_field(status, "Name", worker_name)) continue;
    const auto ids = numbers_after(status, "NSpid:");
    const auto switches = numbers_after(status, "voluntary_ctxt_switches:");
    if (ids.empty() || switches.empty()) continue;

    const auto id = static_cast<std::uint64_t>(ids.back());
    const bool is_asleep = has_field(status, "State", "S") || has_field(status, "State", "D");
    const auto before = earlier.find(id);
    if (is_asleep && before != earlier.end() && before->second.is_asleep &&
        before->second.switches == switches.front()) {
      workers.insert(*before);  // It is in the same sleep.
    } else if (const auto stat = parse_stat(tasks.read(task, "stat"))) {
      const std::string sleeps_in = tasks.read(task, "wchan");
      const bool is_hidden = sleeps_in.empty() || sleeps_in == "0";
      workers[id] = {.is_asleep = is_asleep,
                     .may_be_on_lock = is_hidden || sleeps_in.find("futex") != std::string::npos,
                     .cpu_ticks = stat->user_ticks + stat->system_ticks,
                     .switches = switches.front(),
                     .unmoved_since = Clock::now()};
    }
  }
  return workers;
}

int count_runnable_workers(int pid) {
  const Tasks tasks(pid);
  return static_cast<int>(std::ranges::count_if(tasks.ids(), [&](int task) {
    const auto stat = parse_stat(tasks.read(task, "stat"));
    return stat && stat->name == worker_name && stat->state == 'R';
  }));
}

}  // namespace poolwatch::dotnet
