#include "counter_feed.hpp"

#include <fmt/format.h>

#include "proc/proc.hpp"

namespace poolwatch::dotnet {

CounterFeed::CounterFeed(const Process& process, std::chrono::nanoseconds interval)
    : process_(process),
      interval_(interval),
      session_(process, Purpose::events, CounterReader::providers(interval),
               [this](const Event& event) { add(event); }) {}

void CounterFeed::add(const Event& event) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t ticks = reader_.counters().ticks;
  reader_.add(event);
  if (reader_.counters().ticks == ticks) return;
  last_tick_ = Clock::now();
  process_stats_ = read_process(process_.pid);
  ticked_.notify_all();
}

Tick CounterFeed::read() {
  constexpr std::chrono::milliseconds longest_wait{1800};  // A source that takes 2 s is taken to hang.
  constexpr std::chrono::seconds grace{2};  // For a garbage collection, or a machine that is crowded.

  std::unique_lock lock(mutex_);
  const bool has_ticked = ticked_.wait_for(lock, longest_wait, [&] { return reader_.counters().ticks > 0; });
  const bool is_overdue = Clock::now() - last_tick_ > 2 * interval_ + grace;
  if (has_ticked && !is_overdue) return {reader_.counters(), process_stats_};

  if (is_over()) check_format();
  require_awake(process_);
  if (!is_overdue) throw AttachError(process_.title() + " has not sent its first counters yet");
  if (has_ticked) {
    throw AttachError(fmt::format("{} has sent no counters for {} s. It may be frozen", process_.title(),
                                  floor<std::chrono::seconds>(Clock::now() - last_tick_).count()));
  }
  throw AttachError(process_.title() +
                    " sends no counters. If it was trimmed, build it with EventSourceSupport set to true");
}

}  // namespace poolwatch::dotnet
