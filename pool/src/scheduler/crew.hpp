#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "control/controller.hpp"
#include "os/platform.hpp"
#include "poolwatch/options.hpp"
#include "scheduler/basics.hpp"
#include "scheduler/doorbell.hpp"
#include "scheduler/worker.hpp"

namespace poolwatch::detail {

/// The worker threads: how many there are, which of them sleep, and the protocol that wakes them.
///
/// A worker is *active* unless it is parked. An active worker that has no item and is looking for one is
/// *searching*. The *goal* says how many may be active.
///
/// No wake-up is lost: whenever an item can be run and fewer workers are active than the goal, some worker is
/// searching or some thread is on its way into notify(). Every step that could break this first makes its
/// change, then looks at the other side, both seq_cst:
///
///   a submitter         publishes an item,        then reads `searching` and `active`;
///   a parking worker    lowers `active` (and `searching`), then looks at the queues;
///   a finding searcher  lowers `searching`,       then, if it was the last, looks at the queues;
///   whoever raises the goal or frees a lane's slot does that, then looks at the queues.
///
/// Of two such steps, the later in the total order sees the earlier one's change, and acts. Waking, starting
/// and retiring share one lock, so notify() finds a sleeper either still there or gone and replaceable. The
/// exception is a thread that cannot be started, or not by the caller: a parking worker or the monitor then
/// tries again. tests/model checks this exhaustively.
class Crew {
 public:
  /// The work that the crew's threads run.
  class Work {
   public:
    /// Whether a worker that looked now would find an item to run.
    virtual bool has_work() = 0;
    /// The body of a worker thread. It begins as a searcher, and ends when park() says so.
    virtual void serve(Worker& worker) = 0;

   protected:
    ~Work() = default;
  };

  /// `options` has its defaults filled in. The doorbell rings when the monitor has something new to see.
  Crew(const Options& options, const control::Discipline& discipline, Work& work, os::Platform& platform,
       Doorbell& doorbell);

  /// Call after making an item available.
  void notify() {
    if (needs_worker()) activate_one();
  }

  void notify_if_work() {
    if (needs_worker() && work_.has_work()) activate_one();
  }

  // For a worker's own thread.
  void begin_search() { searching_.fetch_add(1); }
  void end_search() {
    if (searching_.fetch_sub(1) == 1) notify_if_work();
  }
  bool has_surplus_workers() const { return active() > goal(); }
  /// Parks. True if woken, as a searcher; false if retired, when the thread must leave the worker alone.
  bool park(Worker& worker, bool is_searching);
  void begin_declared_wait(Worker& worker);
  void end_declared_wait(Worker& worker);

  /// For the monitor, which then calls notify_if_work().
  void begin_hidden_wait(Worker& worker);
  /// For the monitor or the worker, whichever notices first.
  void end_hidden_wait(Worker& worker);
  void apply(const control::Decision& decision) {
    // A store would take the cache line from the workers.
    if (policy_goal_.load() != decision.goal) policy_goal_.store(decision.goal);
    if (ceiling_.load() != decision.ceiling) ceiling_.store(decision.ceiling);
  }
  /// Failed starts, for the monitor to report: the submitter that met one may hold locks of its own.
  std::vector<Event> take_events();

  /// Validates as .NET does; a value that is left out stays.
  bool set_limits(std::optional<int> min, std::optional<int> max);

  /// From now on workers retire instead of parking.
  void close();
  bool is_closed() const { return closed_.load(); }
  /// Waits until no worker exists and `is_done` holds; no worker can start while that is evaluated.
  bool wait_until_empty(Clock::time_point deadline, const std::function<bool()>& is_done);

  int goal() const {
    // `blocked_` is negative for a moment when a worker returns before the monitor has counted it.
    const int stand_ins = discipline_.has_stand_ins ? std::max(blocked_.load(), 0) : 0;
    const int min = min_threads();
    const int wanted = std::min(std::max(policy_goal_.load(), min) + stand_ins, ceiling_.load());
    return std::min(std::max(wanted, min), max_threads());
  }
  /// How many of the last workers are kept from named lanes that already hold some.
  int reserved() const { return std::clamp(max_threads() - min_threads(), 0, discipline_.reserve); }
  int min_threads() const { return min_.load(); }
  int max_threads() const { return max_.load(); }
  int active() const { return active_.load(); }
  int threads() const { return threads_.load(); }
  std::uint64_t start_failures() const { return start_failures_.load(); }
  /// Includes those that have no thread at present.
  std::span<Worker* const> workers() const { return workers_.all(); }

 private:
  /// Values of Worker::signal.
  static constexpr std::uint32_t parked = 0, activated = 1, closing = 2;

  bool needs_worker() const { return searching_.load() == 0 && active() < goal(); }
  void activate_one();
  bool may_start_worker_here() const;
  void start_worker();
  void note_failed_start(const std::exception& error);
  bool await_activation(Worker& worker);

  Work& work_;
  os::Platform& platform_;
  Doorbell& doorbell_;
  const std::chrono::nanoseconds idle_timeout_;
  const std::size_t stack_size_;
  const control::Discipline discipline_;
  AppendOnlyList<Worker> workers_{ThreadPool::thread_ceiling};

  // Read for every item.
  alignas(cache_line) std::atomic<int> active_ = 0;
  std::atomic<int> blocked_ = 0;
  std::atomic<int> policy_goal_ = 0;
  std::atomic<int> ceiling_ = control::unbounded;
  std::atomic<int> min_;
  std::atomic<int> max_;
  std::atomic<bool> closed_ = false;
  alignas(cache_line) std::atomic<int> searching_ = 0;

  alignas(cache_line) std::mutex mutex_;
  std::condition_variable emptied_;
  std::atomic<int> threads_ = 0;
  std::vector<Worker*> sleepers_;  ///< The most recent is woken first, so that cold threads time out.
  std::vector<Worker*> threadless_;
  Clock::time_point next_start_attempt_{};
  Clock::duration start_backoff_{};
  std::atomic<std::uint64_t> start_failures_ = 0;
  std::vector<Event> unreported_;
  std::atomic<bool> has_unreported_ = false;
  /// Each retiring thread joins the one before it. Last, so that it is joined before the rest goes.
  os::Thread last_retired_;
};

}  // namespace poolwatch::detail
