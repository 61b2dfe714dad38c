#include "counters.hpp"

#include <algorithm>
#include <array>

namespace poolwatch::dotnet::analysis {
namespace {

using trace::Counter;

constexpr std::array pool_counters{Counter::threads, Counter::queued, Counter::completed};

bool is_total(Counter counter) {
  return counter == Counter::completed || counter == Counter::lock_contentions ||
         (counter >= Counter::gc_paused_ms && counter <= Counter::gen2_collections);
}

}  // namespace

std::optional<Tick> Counters::add(trace::Instant time, const trace::CounterRead& read) {
  constexpr double largest_total = 1e18;
  constexpr double most_pool_threads = 32767;
  const auto [entry, is_first] = figures_.try_emplace(read.counter, Figure{.first = read.value});
  Figure& figure = entry->second;
  figure.is_in_tick = true;
  // The runtime sums over its threads without a lock, so a total may seem to fall.
  if (!is_total(read.counter)) {
    figure.value = std::max(read.value, 0.0);
  } else if (!read.is_increase) {
    figure.value = std::max(figure.value, read.value - figure.first);
  } else if (!is_first) {  // The first increase is over a time that began before the session.
    figure.value = std::min(figure.value + std::max(read.value, 0.0), largest_total);
  }
  is_sent_as_increases_ |= read.is_increase;

  const auto is_in_tick = [&](Counter one) { return figures_.contains(one) && figures_[one].is_in_tick; };
  if (!std::ranges::all_of(pool_counters, is_in_tick)) return std::nullopt;
  for (const Counter counter : pool_counters) figures_[counter].is_in_tick = false;
  return Tick{time, static_cast<int>(std::min(figures_[Counter::threads].value, most_pool_threads)),
              static_cast<std::int64_t>(figures_[Counter::queued].value),
              static_cast<std::uint64_t>(figures_[Counter::completed].value)};
}

bool Counters::lose_readings() {
  for (auto& [counter, figure] : figures_) figure.is_in_tick = false;
  if (!is_sent_as_increases_) return false;
  *this = {};
  return true;
}

std::optional<double> Counters::value(Counter counter) const {
  const auto found = figures_.find(counter);
  return found == figures_.end() ? std::nullopt : std::optional(found->second.value);
}

}  // namespace poolwatch::dotnet::analysis
