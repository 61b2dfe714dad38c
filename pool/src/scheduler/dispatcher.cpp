// A worker thread's loop: choose an item, run it, and search or park when there is none.

#include <exception>
#include <thread>

#include "os/processor_hints.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/thread_context.hpp"

namespace poolwatch::detail {
namespace {

/// Looks before parking, and pauses between looks: a few microseconds, about what a wake-up costs.
constexpr int search_rounds = 4;
constexpr int pauses_between_looks = 32;

/// Children in a row before the lanes get a look, even if the epoch has not changed.
constexpr int longest_local_streak = 64;
/// Children in a row before a new epoch gives the lanes a look. With fewer, work whose parents wait for their
/// children would be started faster than it is finished.
constexpr int shortest_local_streak = 2;
/// Epochs between oldest-first picks. More frequent ones would make fork-join work run breadth-first.
constexpr std::uint32_t epochs_between_sweeps = 4;

class Dispatcher {
 public:
  Dispatcher(Scheduler& scheduler, Worker& worker)
      : scheduler_(scheduler),
        crew_(scheduler.crew),
        lanes_(scheduler.lanes),
        deques_(scheduler.deques),
        worker_(worker),
        victim_(worker.index) {}

  /// Returns when the worker has retired.
  void run() {
    bool is_searching = true;
    do {
      local_streak_ = 0;
      is_searching = work_while_wanted();
    } while (crew_.park(worker_, is_searching));
  }

 private:
  /// Begins as a searcher. True if it ends as one, false if it ends as surplus.
  bool work_while_wanted() {
    while (Item* item = search()) {
      crew_.end_search();
      for (; item != nullptr; item = pick()) {
        execute(*item);
        if (crew_.has_surplus_workers()) {
          hand_over_children();
          return false;
        }
      }
      crew_.begin_search();
      os::relax(pauses_between_looks);
    }
    // An item that is counted but cannot be taken is being written, by a thread that may need this CPU.
    if (scheduler_.has_work()) std::this_thread::yield();
    return true;
  }

  Item* search() {
    for (int round = 1;; ++round) {
      Item* item = pick();
      if (item != nullptr || round == search_rounds) return item;
      os::relax(pauses_between_looks);
    }
  }

  Item* pick() { return scheduler_.discipline.serves_lanes_fairly ? pick_fairly() : pick_own_first(); }

  Item* pick_own_first() {
    worker_.turn = lanes_.epoch();
    if (Item* item = deques_.pop(worker_)) return item;
    if (Item* item = lanes_.take(worker_, cursor_)) return item;
    return deques_.steal(worker_, victim_);
  }

  /// Children come before new work, since they finish what has been started. The lanes still get regular
  /// turns, so that nothing starves.
  Item* pick_fairly() {
    if (const std::uint32_t epoch = lanes_.epoch(); epoch != epoch_) {
      if (Item* item = begin_turn(epoch)) return item;
    }
    if (lanes_go_next_ || local_streak_ >= streak_allowed_) {
      if (Item* item = interrupt_children()) return item;
    }
    Item* child = deques_.pop(worker_);
    if (child == nullptr) child = deques_.steal(worker_, victim_);
    if (child == nullptr) {
      local_streak_ = 0;
      return lanes_.take(worker_, cursor_);
    }
    ++local_streak_;
    children_lane_ = child->lane;
    return child;
  }

  /// Reconsiders the lanes from the first rank. Now and then returns some deque's oldest item, which workers
  /// that keep feeding themselves would otherwise never reach.
  Item* begin_turn(std::uint32_t epoch) {
    worker_.turn = epoch_ = epoch;
    cursor_ = 0;
    lanes_go_next_ = false;
    streak_allowed_ = shortest_local_streak;
    if (epoch - last_sweep_ < epochs_between_sweeps) return nullptr;
    last_sweep_ = epoch;
    return deques_.steal(worker_, victim_);
  }

  /// Takes one item from the lanes; and goes on doing so while its lane has had less time than the
  /// children's.
  Item* interrupt_children() {
    local_streak_ = 0;
    streak_allowed_ = longest_local_streak;
    Item* item = lanes_.take(worker_, cursor_);
    lanes_go_next_ = item != nullptr && lanes_[item->lane].rank.load() < lanes_[children_lane_].rank.load();
    return item;
  }

  void execute(Item& item) {
    // The item may be freed by run(). For a job, finish() records the run time and releases the slot.
    const std::uint16_t lane = item.lane;
    const bool releases_slot = item.holds_slot && !item.is_job;
    Clock::time_point timed_from{};
    if (item.since != Clock::time_point{}) {
      const auto now = Clock::now();
      lanes_[lane].queue_wait.record(now - std::exchange(item.since, now));
      if (!item.is_job) timed_from = now;
    }
    if (item.is_new_work) worker_.lanes[lane].started.add_one();

    worker_.begin_item(item);
    try {
      item.run();
    } catch (...) {
      if (!scheduler_.on_exception) std::terminate();
      scheduler_.on_exception(std::current_exception());
    }
    worker_.end_item();
    // If the item forked and the child has returned here, the child would run the parent's work again.
    scheduler_.fork_detector.throw_if_forked_child();

    if (worker_.wait.load() == Wait::hidden) crew_.end_hidden_wait(worker_);
    if (timed_from != Clock::time_point{}) lanes_[lane].run_time.record(Clock::now() - timed_from);
    worker_.lanes[lane].completed.add_one();
    if (releases_slot) lanes_.release_slot(lanes_[lane]);
  }

  /// A worker that parks leaves no items behind. Parking ends with a look at the queues, which wakes another
  /// worker for them.
  void hand_over_children() {
    while (Item* child = deques_.pop(worker_)) lanes_.push(lanes_[child->lane], child);
  }

  Scheduler& scheduler_;
  Crew& crew_;
  Lanes& lanes_;
  Deques& deques_;
  Worker& worker_;

  std::size_t victim_;
  std::size_t cursor_ = 0;  ///< The rank of the lane being served.
  std::uint32_t epoch_ = 0;
  std::uint32_t last_sweep_ = 0;
  int local_streak_ = 0;
  int streak_allowed_ = longest_local_streak;
  std::uint16_t children_lane_ = 0;
  bool lanes_go_next_ = false;
};

}  // namespace

void Scheduler::serve(Worker& worker) {
  worker.thread_id.store(os::ThreadId::current());
  this_thread = {.owner = this, .worker = &worker, .events = events.get()};
  Dispatcher(*this, worker).run();
  this_thread = {};
}

}  // namespace poolwatch::detail
