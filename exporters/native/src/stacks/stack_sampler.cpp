#include "stacks/stack_sampler.hpp"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "stacks/holders.hpp"
#include "stacks/resources.hpp"

namespace poolwatch::native {
namespace {

/// Captures take 1% of a core.
constexpr int pause_per_cost = 100;
/// Reading debug information is a one-time cost, and must not delay the first diagnosis.
constexpr std::chrono::milliseconds longest_pause_after_naming{400};

WaitsFor waits_for_of(const ThreadSample& seen, const std::optional<Holder>& holder) {
  const WaitTarget& target = seen.wait.target;
  WaitsFor wait{.kind = target.kind, .name = target.name, .peer = target.peer};
  if (seen.resource) {
    wait.kind = wait_kind_of(seen.resource->options.kind);
    wait.name = seen.resource->options.name;
  }
  if (holder) {
    wait.holder = holder->place;
    wait.peer = holder->peer;
  }
  return wait;
}

/// Sorts workers into groups.
class Grouping {
 public:
  void add_running(const std::string& lane) { ++running_[lane]; }

  void add_blocked(const ThreadSample& seen, WaitsFor wait) {
    const Place place = seen.place();
    const Place holder = wait.holder.value_or(Place());
    Tally& tally =
        blocked_[{place.lane, place.site, wait.kind, wait.name, wait.peer, holder.lane, holder.site}];
    if (tally.group.count == 0) {
      tally.group = {
          .lane = place.lane, .site = place.site, .waits_for = std::move(wait), .frames = seen.stack->frames};
    }
    ++tally.group.count;
    std::vector<CallPath>& paths = tally.group.paths;
    const auto [path, is_new] = tally.path_of_stack.try_emplace(seen.stack, paths.size());
    if (is_new) paths.push_back({seen.stack->frames});
    ++paths[path->second].count;
    tally.since = std::min(tally.since, seen.since);
    if (const MemoryAddress queue = queue_of(seen); queue != 0) {
      tally.longest_queue = std::max(tally.longest_queue, ++tally.queues[queue]);
    }
  }

  std::vector<StackGroup> take_groups(std::chrono::steady_clock::time_point began) {
    std::vector<StackGroup> groups;
    groups.reserve(blocked_.size() + running_.size());
    for (auto& [key, tally] : blocked_) {
      StackGroup& group = groups.emplace_back(std::move(tally.group));
      group.blocked_for = std::max(began - tally.since, Duration());
      // One waiter on a condition variable is no queue; one behind a holder is.
      const int shortest_convoy = group.waits_for->holder ? 1 : 2;
      group.is_convoy = tally.longest_queue >= shortest_convoy && 2 * tally.longest_queue > group.count;
    }
    for (const auto& [lane, count] : running_) groups.push_back({.count = count, .lane = lane});
    std::ranges::stable_sort(groups, std::greater(), &StackGroup::count);
    return groups;
  }

 private:
  using Key = std::tuple<std::string, std::optional<Site>, std::optional<WaitKind>, std::string, std::string,
                         std::string, std::optional<Site>>;

  struct Tally {
    StackGroup group{};
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::time_point::max();
    std::map<MemoryAddress, int> queues{};
    int longest_queue = 0;
    std::map<decltype(ThreadSample::stack), std::size_t> path_of_stack{};
  };

  std::map<Key, Tally> blocked_;
  std::map<std::string, int> running_;
};

}  // namespace

Stacks StackSampler::capture() {
  const auto spent = [self = gettid()] { return cpu_time_of(self).value_or(Duration()); };
  const Duration spent_before = spent();
  const std::vector<pid_t> busy = workers_->busy();
  if (busy.empty()) return last_ = {.taken = std::chrono::system_clock::now()};
  if (!last_.groups.empty() && std::chrono::steady_clock::now() < next_capture_) return last_;

  const std::uint64_t named_before = reader_->addresses_named();
  last_ = capture_now(busy);
  Duration pause = (spent() - spent_before) * pause_per_cost;
  if (reader_->addresses_named() != named_before)
    pause = std::min<Duration>(pause, longest_pause_after_naming);
  next_capture_ = std::chrono::steady_clock::now() + pause;
  return last_;
}

Stacks StackSampler::capture_now(const std::vector<pid_t>& busy) {
  const auto began = std::chrono::steady_clock::now();
  reader_->refresh();
  sampler_.begin_capture();

  Grouping grouping;
  std::vector<std::shared_ptr<const ThreadSample>> blocked;
  std::map<MemoryAddress, std::optional<Holder>> holders{{0, std::nullopt}};  // By queue.
  for (const pid_t thread : busy) {
    const auto seen = sampler_.sample_of(thread);
    if (!seen) {
      if (const auto item = workers_->item_of(thread)) grouping.add_running(item->lane);
    } else if (seen->item) {
      const auto [holder, is_new] = holders.try_emplace(queue_of(*seen));
      if (is_new) holder->second = holder_for(*seen, sampler_, *workers_);
      grouping.add_blocked(*seen, waits_for_of(*seen, holder->second));
      blocked.push_back(seen);
    }
  }
  return {.groups = grouping.take_groups(began),
          .deadlocks = deadlocks_among(blocked, sampler_),
          .taken = std::chrono::system_clock::now()};
}

}  // namespace poolwatch::native
