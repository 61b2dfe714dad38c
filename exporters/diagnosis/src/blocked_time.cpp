#include "diagnosis/blocked_time.hpp"

#include <algorithm>
#include <span>

#include "diagnosis/phrases.hpp"

namespace poolwatch::diagnosis {
namespace {

/// A capture says nothing of what happened this long before it.
constexpr Duration longest_wait_for_capture = std::chrono::seconds(30);
/// When there is no room, a place that has not blocked for this long gives way to a new one.
constexpr std::chrono::minutes kept_unused_for{10};
constexpr std::size_t most_frames_kept = 64;

bool is_of_blocked_workers(const StackGroup& group) { return group.waits_for && !group.is_dedicated; }

int blocked_workers_in(const Stacks& stacks) {
  int count = 0;
  for (const StackGroup& group : stacks.groups) count += is_of_blocked_workers(group) ? group.count : 0;
  return count;
}

}  // namespace

void BlockedTimeLog::add(const Sample& sample) {
  watched_for_ += sample.weight;
  sample.pool.own_stacks ? add_from_stacks(sample) : add_from_counts(sample);
}

/// Only stacks tell how many workers are blocked.
void BlockedTimeLog::add_from_stacks(const Sample& sample) {
  if (sample.stacks) {
    const Duration gap = std::exchange(uncounted_, {});
    if (before_gap_) count(*before_gap_, gap / 2);
    count(*sample.stacks, sample.weight + (before_gap_ ? gap / 2 : gap));
    before_gap_ = sample.stacks;
  } else if (sample.pool.own_stacks->wants_new) {
    uncounted_ = std::min(uncounted_ + sample.weight, longest_wait_for_capture);
  } else {
    uncounted_ = {};
    before_gap_.reset();
  }
}

/// The source counts its blocked workers, and a capture only shares their time out.
void BlockedTimeLog::add_from_counts(const Sample& sample) {
  const Observation& pool = sample.pool;
  if (uncounted_ == Duration() || watched_for_ - uncounted_since_ > longest_wait_for_capture) {
    uncounted_ = {};
    uncounted_since_ = watched_for_;
  }
  if (pool.workers) uncounted_ += pool.workers->blocked * sample.weight;
  if (const int seen = sample.stacks ? blocked_workers_in(*sample.stacks) : 0; seen > 0)
    count(*sample.stacks, std::exchange(uncounted_, {}) / seen);
}

void BlockedTimeLog::count(const Stacks& stacks, Duration each_worker) {
  if (each_worker == Duration()) return;
  const bool is_new = last_taken_ != stacks.taken;
  last_taken_ = stacks.taken;
  for (const StackGroup& group : stacks.groups) {
    if (!is_of_blocked_workers(group)) continue;
    const WaitKind kind = group.waits_for->kind.value_or(WaitKind::other);
    total_of(sites_, most_sites, {group.site ? phrase(*group.site) : "", kind}, std::string("other")).time +=
        group.count * each_worker;
    for (const CallPath& path : group.paths) {
      const auto kept = std::span(path.frames).first(std::min(path.frames.size(), most_frames_kept));
      Total& total =
          total_of(stacks_, most_stacks, {{kept.begin(), kept.end()}, kind}, std::vector{Site{"other"}});
      total.time += path.count * each_worker;
      if (is_new) total.sightings += path.count;
    }
  }
}

template <class Where>
BlockedTimeLog::Total& BlockedTimeLog::total_of(Totals<Where>& totals, std::size_t most,
                                                std::pair<Where, WaitKind> key, Where rest) {
  if (totals.size() >= most && !totals.contains(key)) {
    std::erase_if(totals,
                  [&](const auto& one) { return watched_for_ - one.second.last_seen > kept_unused_for; });
    if (totals.size() >= most) key.first = std::move(rest);
  }
  Total& total = totals[std::move(key)];
  total.last_seen = watched_for_;
  return total;
}

std::vector<BlockedAtSite> BlockedTimeLog::by_site() const {
  std::vector<BlockedAtSite> all;
  all.reserve(sites_.size());
  for (const auto& [key, total] : sites_) all.push_back({key.first, key.second, total.time});
  return all;
}

std::vector<BlockedInStack> BlockedTimeLog::by_stack() const {
  std::vector<BlockedInStack> all;
  all.reserve(stacks_.size());
  for (const auto& [key, total] : stacks_)
    all.push_back({key.first, key.second, total.time, total.sightings});
  return all;
}

}  // namespace poolwatch::diagnosis
