#include "process/threads.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "live/session.hpp"
#include "proc/descriptor.hpp"
#include "proc/proc.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::live {
namespace {

constexpr std::string_view worker_name = ".NET TP Worker";

/// The threads of a process in /proc. Each file takes one short path and one read.
class Tasks {
 public:
  explicit Tasks(int pid)
      : path_(proc::proc_folder(pid) / "task"),
        folder_(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {}

  std::vector<int> ids() const { return proc::list_ids(path_); }

  /// Empty if the thread has ended. It is valid until the next call.
  std::string_view read(int id, std::string_view name) {
    const proc::Descriptor file(
        openat(folder_.number(), fmt::format("{}/{}", id, name).c_str(), O_RDONLY | O_CLOEXEC));
    const ssize_t count = ::read(file.number(), text_.data(), text_.size());
    return {text_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  }

 private:
  std::filesystem::path path_;
  proc::Descriptor folder_;
  std::array<char, 16384> text_{};  // A status is ten times shorter, unless the user is in many groups.
};

/// Nothing if the kernel keeps no such statistics.
std::optional<Duration> cpu_time_in(std::string_view schedstat) {
  std::int64_t nanoseconds = 0;
  std::from_chars(schedstat.begin(), schedstat.end(), nanoseconds);
  return nanoseconds > 0 ? std::optional(Duration(nanoseconds)) : std::nullopt;
}

}  // namespace

ThreadReader::ThreadReader(int pid)
    : pid_(pid),
      has_own_ids_(
          proc::numbers_after(proc::read_file(proc::proc_folder(pid) / "status").value_or(""), "NSpid:")
              .size() > 1) {}

const KernelThreads& ThreadReader::read() {
  // For a thread that has run since the last reading, the age of its sleep only sizes the advice.
  int ages_left = 50;
  Tasks tasks(pid_);
  std::map<int, trace::ThreadId> ids;
  KernelThreads threads;
  for (const int task : tasks.ids()) {
    const auto known = ids_.find(task);
    trace::ThreadId id = known != ids_.end() ? known->second : task;
    if (known == ids_.end() && has_own_ids_) {
      const auto nested = proc::numbers_after(tasks.read(task, "status"), "NSpid:");
      if (nested.empty()) continue;
      id = nested.back();
    }
    ids[task] = id;

    const std::optional<Duration> cpu_time = cpu_time_in(tasks.read(task, "schedstat"));
    const auto before = threads_.find(id);
    if (before != threads_.end() && before->second.is_asleep && cpu_time &&
        before->second.cpu_time == cpu_time) {
      threads.insert(*before);  // It is in the same sleep.
    } else if (const auto stat = proc::parse_stat(tasks.read(task, "stat"))) {
      KernelThread& thread = threads[id] = {.task = task,
                                            .has_worker_name = stat->name == worker_name,
                                            .is_asleep = stat->state == 'S' || stat->state == 'D',
                                            .cpu_time = cpu_time,
                                            .unmoved_since = now()};
      if (thread.is_asleep && (before == threads_.end() || ages_left-- > 0))
        thread.unmoved_since -= clock_.since_last_run(tasks.read(task, "sched"), stat->processor);
    }
  }
  ids_ = std::move(ids);
  return threads_ = std::move(threads);
}

std::optional<int> find_thread(int pid, std::string_view name) {
  constexpr std::size_t kept_characters = 15;
  const std::string wanted = fmt::format("{}\n", name.substr(0, kept_characters));
  Tasks tasks(pid);
  for (const int task : tasks.ids()) {
    if (tasks.read(task, "comm") == wanted) return task;
  }
  return std::nullopt;
}

std::optional<bool> sleeps_for_good(int pid, int task) {
  constexpr std::size_t timeout_field = 4;  // After the call's number and three arguments.
  Tasks tasks(pid);
  const std::string_view call = tasks.read(task, "syscall");
  if (call.empty()) return std::nullopt;
  const auto fields = text::split(call, ' ');
  return fields.size() > timeout_field && fields.front() == std::to_string(SYS_futex) &&
         fields[timeout_field] == "0x0";
}

}  // namespace poolwatch::dotnet::live
