#include "gc.hpp"

#include <algorithm>

namespace poolwatch::dotnet::analysis {
namespace {

using namespace std::chrono_literals;
using trace::Counter;
using trace::Instant;

constexpr Duration gc_window = 3s;

template <class Number, std::size_t size>
std::optional<std::array<Number, size>> read_each(const Counters& counters, Counter first) {
  std::array<Number, size> numbers{};
  for (std::size_t i = 0; i < size; ++i) {
    const auto value = counters.value(static_cast<Counter>(static_cast<std::size_t>(first) + i));
    if (!value) return std::nullopt;
    numbers[i] = static_cast<Number>(*value);
  }
  return numbers;
}

std::optional<Duration> total_paused(const Counters& counters) {
  constexpr double longest_ms = 1e12;
  const auto ms = counters.value(Counter::gc_paused_ms);
  if (!ms) return std::nullopt;
  return std::chrono::duration_cast<Duration>(1ms * std::min(*ms, longest_ms));
}

}  // namespace

void Gc::add(Instant time, const trace::PauseBegan& pause) {
  if (pause.is_for_gc) paused_since_ = paused_since_.value_or(time);
}

void Gc::add(Instant time, const trace::PauseEnded& pause) {
  if (!pause.is_for_gc) return;
  has_heard_pause_ = true;
  paused_since_.reset();
  // Two threads may ask for a collection at once, and the second waits out the first's.
  const Duration since_last = pauses_.empty() ? pause.length : time - pauses_.back().end;
  pauses_.push_back({time, std::clamp(since_last, Duration(), pause.length)});
  while (time - pauses_.front().end > gc_window) pauses_.pop_front();
}

void Gc::add_tick(Instant time, const Counters& counters) {
  const auto total = total_paused(counters);
  if (!total || (!ticks_.empty() && *total < ticks_.back().length)) ticks_.clear();
  if (total) ticks_.push_back({time, *total});
  while (ticks_.size() > 2 && time - ticks_[1].end >= gc_window) ticks_.pop_front();
}

void Gc::lose_events(Instant time) {
  paused_since_.reset();
  pauses_.clear();
  heard_since_ = time;
}

Duration Gc::paused_for(Instant now) const { return std::max(now - paused_since_.value_or(now), Duration()); }

std::optional<GcStats> Gc::describe(Instant now, const Counters& counters) const {
  GcStats stats{.paused = total_paused(counters),
                .collections = read_each<std::uint64_t, 3>(counters, Counter::gen0_collections),
                .generation_bytes = read_each<std::int64_t, 5>(counters, Counter::gen0_bytes)};
  if (!stats.paused && !has_heard_pause_ && !paused_since_) return std::nullopt;
  if (stats.collections && counters.counts_younger_collections()) {
    auto& [young, middle, old] = *stats.collections;
    young -= std::min(young, middle);
    middle -= std::min(middle, old);
  }

  Duration paused = std::min(paused_for(now), gc_window);
  Duration longest = paused_for(now);
  for (const Pause& pause : pauses_) {
    if (now - pause.end >= gc_window) continue;
    paused += std::min(pause.length, gc_window - (now - pause.end));
    longest = std::max(longest, pause.length);
  }
  if (longest > Duration()) stats.longest_pause = longest;
  // The events tell of a pause while it lasts. The counter covers the time for which they are missing.
  double share = in_seconds(paused) / in_seconds(gc_window);
  const bool misses_events = now - heard_since_ < gc_window || !has_heard_pause_;
  if (misses_events && ticks_.size() > 1 && now - ticks_.back().end < gc_window) {
    const Duration span = std::max(ticks_.back().end - ticks_.front().end, gc_window);
    share = std::max(share, in_seconds(ticks_.back().length - ticks_.front().length) / in_seconds(span));
  }
  stats.pause_percent = 100 * std::min(share, 1.0);
  return stats;
}

}  // namespace poolwatch::dotnet::analysis
