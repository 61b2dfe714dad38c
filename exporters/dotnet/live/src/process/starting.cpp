#include "process/starting.hpp"

#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "live/session.hpp"
#include "proc/proc.hpp"

namespace poolwatch::dotnet::live {
namespace {

using namespace std::chrono_literals;

/// The processor time counts too, since a quota can stretch a start over many seconds.
bool may_be_starting(const Process& process) {
  const auto stats = proc::read_process(process.pid);
  return stats && stats->cpu.total() < 1s && std::chrono::system_clock::now() - stats->start_time < 15s;
}

/// A text that stays the same for as long as the main thread is in one sleep. Nothing while it is awake.
std::optional<std::string> sleep_of_main_thread(const Process& process) {
  const std::filesystem::path folder = proc::proc_folder(process.pid);
  const auto stat = proc::read_stat(folder);
  if (!stat || stat->state != 'S') return std::nullopt;
  return proc::read_file(folder / "schedstat").value_or("");
}

}  // namespace

void wait_until_started(const Process& process) {
  const trace::Instant deadline = now() + 3s;
  std::optional<std::string> sleep;
  while (process.is_alive() && may_be_starting(process)) {
    const auto before = std::exchange(sleep, sleep_of_main_thread(process));
    if (sleep && sleep == before) return;
    if (now() > deadline) {
      throw AttachError(process.title() +
                        " is still starting, and asking for its counters now could hang it. Try again in a "
                        "few seconds");
    }
    std::this_thread::sleep_for(100ms);
  }
}

}  // namespace poolwatch::dotnet::live
