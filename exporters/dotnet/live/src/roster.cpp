#include "dotnet/roster.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "proc/proc.hpp"
#include "process/discovery.hpp"
#include "seat.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet {

AttachError nothing_named(const std::string& name) {
  return AttachError(fmt::format(
      "no .NET process named {} is running here. `poolwatch ps` lists those that are; for one in another "
      "container, run poolwatch on the host, or share that container's process namespace",
      text::printable(name)));
}

Roster::Roster(const Selection& selection, Duration interval)
    : names_(selection.names),
      takes_all_(selection.pids.empty() && names_.empty()),
      vacancy_(takes_all_ || !names_.empty() ? 5 : 0),
      interval_(interval) {
  for (const int pid : selection.pids) {
    if (std::ranges::count(given_, pid, &Process::pid) > 0) continue;
    const Process& process = given_.emplace_back(Process::with_pid(pid));
    if (!has_runtime(process)) throw explain_unreachable(process, ENOENT);
  }
}

Roster::News Roster::scan(Clock::time_point now) {
  News news;
  for (Entry& entry : entries_) {
    if (!entry.process || entry.process->is_alive()) continue;
    news.messages.push_back(entry.process->title() + " has ended");
    entry.process.reset();
    entry.vacant_since = now;
  }
  for (const Process& process : std::exchange(given_, {})) seat(process, now, news);
  if (takes_all_ || !names_.empty()) {
    for (const Process& process : find_newcomers(now, news)) seat(process, now, news);
  }

  for (const std::string& name : names_) {
    const auto first = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return Process{.name = entry.program}.has_name(name) ||
             (entry.process && entry.process->has_name(name));
    });
    const std::string program =
        text::printable(name.ends_with(".dll") ? name.substr(0, name.size() - 4) : name);
    (first != entries_.end() ? *first : add_entry(program, news)).is_permanent = true;
  }
  end_vacant(now, news);
  return news;
}

std::vector<Process> Roster::find_newcomers(Clock::time_point now, News& news) {
  constexpr Clock::duration shortest_gap = std::chrono::milliseconds(500);
  constexpr Clock::duration longest_gap = std::chrono::seconds(16);
  std::vector<Process> found;
  std::map<int, Recheck> passed_over;
  for (const int pid : list_ids("/proc")) {
    const auto is_seated = [&](const Entry& entry) { return entry.process && entry.process->pid == pid; };
    if (!has_several_threads(pid) || std::ranges::any_of(entries_, is_seated)) continue;
    Recheck& recheck = passed_over[pid] = passed_over_[pid];
    if (now < recheck.due) continue;
    try {
      if (Process process = Process::with_pid(pid); is_chosen(process, recheck, news)) {
        found.push_back(std::move(process));
      }
    } catch (const AttachError&) {
      continue;  // It has just ended.
    }
    recheck.gap = std::clamp(2 * recheck.gap, shortest_gap, longest_gap);
    recheck.due = now + recheck.gap;
  }
  passed_over_ = std::move(passed_over);
  std::ranges::stable_sort(found, {}, &Process::start_ticks);
  return found;
}

bool Roster::is_chosen(const Process& process, Recheck& recheck, News& news) const {
  const auto is_its = [&](const std::string& name) { return process.has_name(name); };
  if (!(takes_all_ || std::ranges::any_of(names_, is_its)) || !has_runtime(process)) return false;
  // One that was asked for is listed with its error. Any other would only keep `status` at "unknown".
  const SocketPlace place = socket_place(process);
  if (!takes_all_ ||
      faccessat(AT_FDCWD, process.file(place.folder / place.name).c_str(), W_OK, AT_EACCESS) == 0) {
    return true;
  }
  const int error = errno;
  const bool may_be_starting = recheck.gap == Clock::duration();
  if (!may_be_starting && !std::exchange(recheck.is_reported, true)) {
    news.messages.emplace_back(explain_unreachable(process, error).what());
  }
  return false;
}

void Roster::seat(const Process& process, Clock::time_point now, News& news) {
  const auto vacant = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return !entry.process && process.has_name(entry.program); });
  Entry& entry = vacant != entries_.end() ? *vacant : add_entry(process.name, news);
  entry.process = process;
  entry.seated_at = now;
  entry.seat->fill(process);
  news.messages.push_back(fmt::format("watching pid {} as {}", process.pid, entry.seat->info().name));
}

Roster::Entry& Roster::add_entry(const std::string& program, News& news) {
  std::erase_if(names_in_use_, [](const auto& use) { return use.second.expired(); });
  Entry entry{.program = program};
  std::string name = program;
  while (names_in_use_.contains(name)) name = fmt::format("{}-{}", program, ++entry.number);
  entry.seat = std::make_shared<Seat>(name, interval_);
  names_in_use_[name] = entry.seat;
  news.sources.push_back(entry.seat);
  // In the order of their numbers, so that the lowest vacant one is filled first.
  return *entries_.insert(std::ranges::upper_bound(entries_, entry.number, {}, &Entry::number), entry);
}

void Roster::end_vacant(Clock::time_point now, News& news) {
  const auto is_given_up = [&](const Entry& entry) {
    return !entry.process && now - entry.vacant_since >= vacancy_;
  };
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (!is_given_up(*entry)) continue;
    // In a rolling restart the new process starts before the old one ends. It now takes over the name.
    // Instances that have run side by side keep theirs.
    constexpr std::chrono::minutes longest_overlap{5};
    const auto last = std::find_if(entries_.rbegin(), std::reverse_iterator(entry), [&](const Entry& other) {
      return other.process && other.process->has_name(entry->program) && other.seated_at > entry->seated_at &&
             other.seated_at > entry->vacant_since - longest_overlap;
    });
    if (last == std::reverse_iterator(entry)) continue;
    seat(*last->process, now, news);
    last->process.reset();
    last->vacant_since = now - vacancy_;
  }
  std::erase_if(entries_, [&](const Entry& entry) {
    const bool ends = is_given_up(entry) && !entry.is_permanent;
    if (ends) entry.seat->close();
    return ends;
  });
}

}  // namespace poolwatch::dotnet
