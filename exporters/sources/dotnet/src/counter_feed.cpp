#include "counter_feed.hpp"

#include <fmt/core.h>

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
  ticked_.notify_all();
}

Counters CounterFeed::read(std::uint64_t seen_ticks) {
  // A tick arrives up to 100 ms late. Where its time is near that of our sample, we would otherwise read one
  // twice and miss the next, and rates would jump between nothing and double.
  constexpr std::chrono::milliseconds jitter{150};
  constexpr std::chrono::seconds grace{2};  // For a garbage collection, or a machine that is crowded.
  const auto has_ticked = [&] { return reader_.counters().ticks > seen_ticks; };

  std::unique_lock lock(mutex_);
  const auto overdue_at = [&] { return last_tick_ + 2 * interval_ + grace; };
  ticked_.wait_until(lock, reader_.counters().ticks == 0 ? overdue_at() : Clock::now() + jitter, has_ticked);
  if (Clock::now() < overdue_at()) return reader_.counters();

  require_awake(process_);
  if (reader_.counters().ticks > 0) {
    throw AttachError(fmt::format("{} has sent no counters for {} s. It may be frozen", process_.title(),
                                  floor<std::chrono::seconds>(Clock::now() - last_tick_).count()));
  }
  throw AttachError(process_.title() +
                    " sends no counters. If it was trimmed, build it with EventSourceSupport set to true");
}

}  // namespace poolwatch::dotnet
