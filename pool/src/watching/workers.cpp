// Which item a thread is in, for our pool and for a probe.

#include "poolwatch/detail/workers.hpp"

#include <unistd.h>

#include <unordered_map>

#include "pool.hpp"
#include "poolwatch/detail/probe_watch.hpp"
#include "poolwatch/detail/watching.hpp"
#include "poolwatch/thread_pool.hpp"
#include "probe/probe_state.hpp"
#include "scheduler/thread_context.hpp"
#include "watching/calling_thread.hpp"

namespace poolwatch::detail {
namespace {

std::optional<CurrentItem> current_item(const Scheduler& scheduler, const Worker& worker) {
  const Activity activity = worker.activity.load();
  if (!activity.is_in_item) return std::nullopt;
  return CurrentItem{&scheduler, scheduler.lanes[activity.lane].id.name, activity.items_started};
}

class PoolWorkers final : public Workers {
 public:
  PoolWorkers(std::shared_ptr<const PoolLink> link, const Scheduler& scheduler)
      : link_(std::move(link)), scheduler_(&scheduler) {}

  PoolId pool() const override { return scheduler_; }

  std::vector<pid_t> busy() override {
    places_.clear();
    const auto list = [this](const ThreadPool& /*alive*/) {
      std::vector<pid_t> threads;
      for (const Worker* worker : scheduler_->crew.workers()) {
        const bool is_busy = worker->activity.load().is_in_item;
        const pid_t thread = worker->thread_id.load().tid;
        places_[thread] = worker;
        if (is_busy) threads.push_back(thread);
      }
      return threads;
    };
    return link_->with_pool(list).value_or(std::vector<pid_t>());
  }

  std::optional<CurrentItem> item_of(pid_t thread) const override {
    const auto place = places_.find(thread);
    if (place == places_.end()) return std::nullopt;
    std::optional<CurrentItem> item;
    link_->with_pool([&](const ThreadPool& /*alive*/) {
      const Worker& worker = *place->second;
      if (worker.thread_id.load().tid == thread) item = current_item(*scheduler_, worker);
      return true;
    });
    return item;
  }

 private:
  const std::shared_ptr<const PoolLink> link_;
  // Both are followed only inside with_pool().
  const Scheduler* const scheduler_;
  std::unordered_map<pid_t, const Worker*> places_;
};

class ProbeWorkers final : public Workers {
 public:
  explicit ProbeWorkers(std::shared_ptr<const ProbeState> probe) : probe_(std::move(probe)) {}

  PoolId pool() const override { return probe_.get(); }

  std::vector<pid_t> busy() override {
    std::vector<pid_t> threads;
    for (const ProbeState::Thread& thread : probe_->snapshot().threads) {
      if (thread.is_in_job) threads.push_back(thread.id.tid);
    }
    return threads;
  }

  std::optional<CurrentItem> item_of(pid_t thread) const override { return probe_->item_of(thread); }

 private:
  const std::shared_ptr<const ProbeState> probe_;
};

}  // namespace

std::unique_ptr<Workers> Watching::workers(const ThreadPool& pool) {
  return std::make_unique<PoolWorkers>(link(pool), pool.pool_->scheduler);
}

std::unique_ptr<Workers> ProbeWatch::workers() const { return std::make_unique<ProbeWorkers>(state_); }

std::pair<pid_t, CurrentItem> calling_thread() {
  if (const ThreadCounters* counters = current_counters) return {counters->thread.tid, counters->item()};
  if (const Worker* worker = this_thread.worker) {
    return {worker->thread_id.load().tid, current_item(*this_thread.owner, *worker).value_or(CurrentItem())};
  }
  return {gettid(), {}};
}

}  // namespace poolwatch::detail
