#include <fmt/format.h>
#include <poll.h>

#include <map>

#include "check/run.hpp"
#include "live/roster.hpp"
#include "live/session.hpp"
#include "running/signals.hpp"
#include "running/watchers.hpp"
#include "text/duration.hpp"

namespace poolwatch::dotnet::check {
namespace {

std::map<int, live::Process> find_processes(const std::vector<int>& pids,
                                            const std::vector<std::string>& names) {
  std::map<int, live::Process> found;
  for (const int pid : pids) found[pid] = live::Process::with_pid(pid);
  for (const std::string& name : names) {
    std::vector<live::Process> named = live::list_processes();
    std::erase_if(named, [&](const live::Process& process) { return !process.has_name(name); });
    if (named.empty()) throw live::nothing_named(name);
    for (const live::Process& process : named) found[process.pid] = process;
  }
  return found;
}

}  // namespace

Outcome check_processes(const std::vector<int>& pids, const std::vector<std::string>& names,
                        Duration duration, const LibraryCode& library_code) try {
  constexpr int between_looks_ms = 50;
  const Signals signals{SIGINT, SIGTERM};
  Watchers watchers(Since::now, library_code);
  const std::map<int, live::Process> processes = find_processes(pids, names);
  for (const auto& [pid, process] : processes) {
    const auto is_watched = std::make_shared<std::promise<void>>();
    watchers.start(process, [is_watched] { is_watched->set_value(); });
    is_watched->get_future().wait();
  }
  const trace::Instant end = live::now() + duration;
  pollfd signalled{signals.descriptor(), POLLIN, 0};
  while (live::now() < end && !watchers.have_ended()) {
    if (poll(&signalled, 1, between_looks_ms) > 0) break;
  }
  const Duration left = end - live::now();
  if (left > Duration()) {
    watchers.add_gap(
        fmt::format("{} with {} of --duration left",
                    watchers.have_ended() ? "there was nothing more to watch" : "a signal stopped us",
                    text::spoken(left)));
    return watchers.finish();
  }
  for (const auto& [pid, process] : processes) {
    if (!process.is_alive()) watchers.add_gap(process.title() + " ended before --duration did");
  }
  return watchers.finish();
} catch (const live::AttachError& error) {
  return {.gaps = {error.what()}};
}

}  // namespace poolwatch::dotnet::check
