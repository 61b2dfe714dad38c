#include "counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/time.hpp"

namespace poolwatch::dotnet {
namespace {

constexpr std::string_view counters_provider = "System.Runtime";
constexpr std::uint32_t most_pool_threads = 32767;

/// In the runtime's order, under the names that our own pool gives them.
constexpr std::array<std::string_view, 9> adjustment_reasons{
    "warmup",      "initializing", "random_move",      "climbing_move",       "change_point",
    "stabilizing", "starvation",   "thread_timed_out", "cooperative_blocking"};

}  // namespace

std::vector<Provider> CounterReader::providers(std::chrono::nanoseconds interval) {
  constexpr std::uint64_t threading_keyword = 0x10000;
  return {{counters_provider, 0, fmt::format("EventCounterIntervalSec={}", in_seconds(interval))},
          {runtime_provider, threading_keyword}};
}

void CounterReader::add(const Event& event) {
  enum : std::uint32_t { adjustment_event = 55, limits_event = 59 };
  if (event.type.provider == counters_provider && event.type.name == "EventCounters") add_counter(event);
  if (event.type.provider != runtime_provider) return;
  if (event.type.id == adjustment_event) add_adjustment(event.payload);
  if (event.type.id == limits_event) {
    counters_.min_threads = event.payload.at(0).u16();
    counters_.max_threads = event.payload.at(2).u16();
  }
}

void CounterReader::add_counter(const Event& event) {
  const auto count = [&](std::string_view field, double most = 1e12) -> std::optional<std::int64_t> {
    const auto number = double_field(event.type.fields, event.payload, field);
    // The runtime sums over its threads without a lock, so an increase may be below 0.
    if (!number || std::isnan(*number) || std::abs(*number) > most) return std::nullopt;
    return static_cast<std::int64_t>(*number);
  };
  const auto name = text_field(event.type.fields, event.payload, "Name");
  if (name == "threadpool-thread-count") threads_ = count("Mean", most_pool_threads);
  if (name == "threadpool-queue-length") queued_ = count("Mean");
  if (name == "threadpool-completed-items-count") completed_ = count("Increment");
  if (name == "active-timer-count") counters_.timers = count("Mean");
  if (name == "assembly-count") counters_.assemblies = count("Mean");
  // The first increase is over a time that began before the session.
  const auto increase = [&](std::int64_t sent) {
    return counters_.ticks > 0 ? std::max<std::int64_t>(sent, 0) : 0;
  };
  if (name == "monitor-lock-contention-count") {
    counters_.lock_contentions =
        counters_.lock_contentions.value_or(0) + increase(count("Increment", 1e9).value_or(0));
  }

  if (!threads_ || !queued_ || !completed_) return;
  counters_.threads = static_cast<int>(std::max<std::int64_t>(*threads_, 0));
  counters_.queued = std::max<std::int64_t>(*queued_, 0);
  counters_.completed += static_cast<std::uint64_t>(increase(*completed_));
  counters_.time = event.time;
  ++counters_.ticks;
  threads_ = queued_ = completed_ = std::nullopt;
}

void CounterReader::add_adjustment(Bytes payload) {
  payload.skip(sizeof(double));  // The throughput.
  const int goal = static_cast<int>(std::min(payload.u32(), most_pool_threads));
  const std::size_t number = payload.u32();
  if (number < adjustment_reasons.size()) {
    const std::string_view reason = adjustment_reasons[number];
    ++counters_.adjustments[std::string(reason)];
    const bool is_for_blocking = reason == "starvation" || reason == "cooperative_blocking";
    if (is_for_blocking && goal > counters_.goal) ++counters_.rises_for_blocking;
  }
  counters_.goal = goal;
}

}  // namespace poolwatch::dotnet
