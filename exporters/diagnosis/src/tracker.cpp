#include "diagnosis/tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "explanation.hpp"

namespace poolwatch::exporters {
namespace {

double per_second(std::uint64_t increase, Duration time) {
  return time > Duration() ? static_cast<double>(increase) / in_seconds(time) : 0;
}

void for_pool_and_lanes(Stats& pool, auto change) {
  change(pool);
  std::ranges::for_each(pool.lanes, change);
}

}  // namespace

Tracker::Tracker(Sample first, Duration wait_threshold)
    : wait_threshold_(wait_threshold), adjustments_(first.pool) {
  recent_.push_back(std::move(first));
  diagnosis_ = explain(recent_, Verdict::healthy, recent_.back().time, std::nullopt);
}

std::vector<Notice> Tracker::add(Sample sample) {
  std::vector<Notice> notices;
  if (const Duration gap = sample.time - recent_.back().time; gap > shortest_pause) {
    ++pauses_;
    resumed_ = sample.time;
    notices.push_back(
        {true, fmt::format("the process stood still for {}: it was stopped, suspended or denied the "
                           "CPU",
                           spoken(gap))});
  }
  derive(sample);
  adjustments_.add(recent_.back(), sample);
  if (recent_.size() == samples_in_vote) recent_.erase(recent_.begin());
  recent_.push_back(std::move(sample));

  const Verdict before = diagnosis_.verdict;
  diagnosis_ = diagnose(recent_, diagnosis_);
  if (diagnosis_.verdict != before) {
    notices.push_back({is_unhealthy(diagnosis_.verdict),
                       fmt::format("verdict {}, was {}. {} {}", to_string(diagnosis_.verdict),
                                   to_string(before), diagnosis_.summary, diagnosis_.advice)});
  }
  episodes_.add(recent_, history_.add(recent_.back(), diagnosis_.verdict));
  return notices;
}

const Sample& Tracker::a_second_before(Time time) const {
  const Time limit = time - std::chrono::seconds(1) - sample_period / 2;
  const auto found = std::ranges::lower_bound(recent_, limit, {}, &Sample::time);
  return found == recent_.end() ? recent_.back() : *found;
}

void Tracker::derive(Sample& sample) const {
  Stats& pool = sample.pool;
  const Sample& before = a_second_before(sample.time);
  const Duration elapsed = std::max(sample.time - before.time, Duration(1));
  sample.completed_per_second = per_second(pool.completed - before.pool.completed, elapsed);
  sample.cpu_percent = std::min(100.0, 100 * in_seconds(sample.cpu_time - before.cpu_time) /
                                           in_seconds(elapsed * pool.processor_count));

  // What an item waited while the process was stopped is not the pool's doing.
  for_pool_and_lanes(pool, [&](auto& queue) {
    queue.oldest_queued_age = std::min(queue.oldest_queued_age, sample.time - resumed_);
  });
  // Without /proc a hidden wait passes for running, but the CPU clock gives it away.
  const double busy_processors = sample.cpu_percent / 100 * pool.processor_count;
  if (pool.thread_state_failures > 0 && busy_processors < 0.2) {
    for_pool_and_lanes(pool, [](auto& workers) { workers.blocked += std::exchange(workers.running, 0); });
  }
  sample.symptom = classify(sample, wait_threshold_);
}

Findings Tracker::findings() const {
  const Sample& last = recent_.back();
  const Sample& before = a_second_before(last.time);
  std::vector<double> lane_rates;
  for (std::size_t i = 0; i < before.pool.lanes.size(); ++i) {
    const std::uint64_t increase = last.pool.lanes[i].completed - before.pool.lanes[i].completed;
    lane_rates.push_back(per_second(increase, last.time - before.time));
  }
  return {.time = last.time,
          .diagnosis = diagnosis_,
          .cpu_percent = last.cpu_percent,
          .completed_per_second = last.completed_per_second,
          .completed_per_second_by_lane = std::move(lane_rates),
          .adjustments = adjustments_.adjustments(),
          .episodes = episodes_.totals(),
          .pauses = pauses_};
}

Timeline Tracker::timeline() const { return {recent_.back().time, history_.points(), episodes_.episodes()}; }

}  // namespace poolwatch::exporters
