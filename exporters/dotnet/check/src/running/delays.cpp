#include "running/delays.hpp"

#include <fcntl.h>

#include <array>
#include <charconv>
#include <optional>

#include "live/session.hpp"
#include "proc/descriptor.hpp"
#include "proc/proc.hpp"

namespace poolwatch::dotnet::check {
namespace {

/// The second number of `schedstat`.
std::optional<Duration> read_delay(const std::string& task_folder) {
  std::array<char, 80> text{};
  const proc::Descriptor file(open((task_folder + "/schedstat").c_str(), O_RDONLY | O_CLOEXEC));
  if (read(file.number(), text.data(), text.size() - 1) <= 0) return std::nullopt;
  const std::string_view numbers(text.data());
  std::int64_t nanoseconds = 0;
  std::from_chars(numbers.substr(numbers.find(' ') + 1).data(), numbers.end(), nanoseconds);
  return Duration(nanoseconds);
}

}  // namespace

DelayReader::DelayReader(int pid) : tasks_(proc::proc_folder(pid) / "task") {}

trace::DelaysRead DelayReader::read() {
  trace::DelaysRead delays{.began = live::now()};
  std::map<int, trace::ThreadId> ids;
  for (const int task : proc::list_ids(tasks_)) {
    const std::string folder = tasks_.native() + '/' + std::to_string(task);
    if (!ids.insert(ids_.extract(task)).inserted) {
      const auto nested = proc::numbers_after(proc::read_file(folder + "/status").value_or(""), "NSpid:");
      ids[task] = nested.empty() ? task : nested.back();
    }
    if (const auto delay = read_delay(folder)) delays.total[ids[task]] = *delay;
  }
  ids_ = std::move(ids);
  return delays;
}

}  // namespace poolwatch::dotnet::check
