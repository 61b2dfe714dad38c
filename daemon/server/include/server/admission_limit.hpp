#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "server/latency_curve.hpp"

namespace poolwatch::serving {

/// Keeps an overloaded route useful: it admits only as many requests as the route can answer in time.
///
/// A request is *lost* if its deadline passes or its client leaves. The *patience* is the age at which that
/// happens; it is measured, since often only the clients know it.
///
/// Losses alone do not show overload: clients may be impatient, and an upstream may be slow or down. So there
/// is no limit until requests are also seen to wait for each other, by `count_waiting` or by LatencyCurve.
/// The limit then aims at an age of half the patience, or more if the route itself takes about that long. It
/// is corrected in *rounds*, each judged by the requests that it admitted.
///
/// The pool can take work that has become slower for a convoy, and its discovered limit then makes a queue
/// where there was none. So while the pool doubts that limit, a queue in the lane alone is no
/// evidence.
///
/// No limit lasts on a route that scales. A round that is in time raises the limit, until nothing is refused
/// and it is lifted. A round that is late cuts it, and if answers are late with hardly any admitted, it is
/// lifted too.
///
/// Turned down: serving the newest first, and a short queue. Neither reaches requests that wait inside their
/// handler, as for a database connection.
///
/// It reads no clock, and any thread may use it. Until a request is lost, no call waits for a lock.
class AdmissionLimit {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Duration = std::chrono::steady_clock::duration;

  struct Ticket {
    Time arrival{};
    int in_hand = 0;  ///< The requests that the route had then, this one included.
    std::uint64_t answers_before = 0;
    std::uint64_t round = 0;  ///< 0 if there was no limit.
  };

  /// The route's requests that are seen to wait for their turn.
  struct Waiters {
    int in_lane = 0;
    int for_resources = 0;
    bool is_lane_limit_in_doubt = false;

    int all() const { return in_lane + for_resources; }
  };

  /// `count_waiting` is called a few times a second, and only while requests are being lost.
  explicit AdmissionLimit(std::function<Waiters()> count_waiting)
      : count_waiting_(std::move(count_waiting)) {}

  /// Empty if the request is to be refused. Otherwise release() must follow, when it uses nothing any more.
  std::optional<Ticket> admit(Time now);
  void release() { --in_hand_; }

  // At most one of these for each ticket.
  void on_answered(const Ticket& ticket, Time now);
  /// True if this loss brings a limit into force.
  bool on_lost(const Ticket& ticket, Time now);

  /// Whether a request from before the limit has been queued for so long that starting it would only delay
  /// the others. Later ones always start: the pool would take their refusals for the lane's throughput.
  bool is_stale(const Ticket& ticket, Time now) const {
    return ticket.round == 0 && now - ticket.arrival > stale_after_.load();
  }
  /// 0 if there is none.
  int limit() const { return limit_; }

 private:
  /// Losses with only answers of about the same age between them.
  struct Streak {
    Time first_loss{};
    Time last_loss{};
    Time next_check{};
    int losses = 0;
    int checks_with_waiters = 0;  ///< In a row.
    int in_service = 0;           ///< At the last check that found waiters, the requests that did not wait.
    int answers = 0;
    double answers_per_second = 0;  ///< While the first lost request waited.
  };

  struct Round {
    int cuts_before = 0;  ///< In a row.
    /// A trial follows a deep cut, to see whether requests are late even with hardly any to wait for.
    bool is_trial = false;
    Duration age_before{};  ///< The mean of the trial that came just before, if one did.
    int ended = 0;
    int lost = 0;
    Duration total_age{};
  };

  /// Answers in a row that took under half the target age.
  struct QuickRun {
    int answers = 0;
    int total_in_hand = 0;
    Duration total_age{};
  };

  // Without a limit.
  void extend_streak(const Ticket& ticket, Time now);
  void look_for_waiters();
  bool limit_if_overloaded(Time now);

  // With one.
  void review(Time now);
  void resume_after_outage();
  void raise_if_quick(const Ticket& ticket, Duration age);
  void add_to_round(const Ticket& ticket, Time now, bool is_lost);
  void judge_round(Time now);
  void judge_late_trial(Time now, Duration mean_age, bool is_hopeless);
  void on_late_round(Time now, Duration mean_age, bool is_hopeless);
  void begin_round(double limit, const Round& round);
  void lift();
  Duration target_age() const { return std::max(patience_ / 2, own_time_ + (patience_ - own_time_) / 3); }

  const std::function<Waiters()> count_waiting_;
  std::atomic<int> in_hand_ = 0;
  std::atomic<std::uint64_t> answers_ = 0;
  std::atomic<int> limit_ = 0;
  std::atomic<bool> is_watching_ = false;  ///< There is a streak or a limit.
  std::atomic<Duration> stale_after_ = Duration::max();

  std::mutex mutex_;  ///< For the rest, and for every change of `limit_`.
  LatencyCurve curve_;
  Streak streak_;
  Duration patience_{};
  Duration own_time_{};  ///< What a request takes with no queue, as far as that is known.
  Round round_;
  QuickRun quick_;
  std::uint64_t round_number_ = 0;
  int last_good_limit_ = 0;
  /// While nothing is answered: the limit to go back to at the first answer. Otherwise 0.
  int limit_after_outage_ = 0;
  Time last_refusal_{};
  Time last_movement_{};  ///< When admit() last found that `in_hand_` had changed.
  int last_in_hand_ = 0;
  Time known_to_queue_until_{};
  Time no_limit_before_{};
  int patiences_to_hold_off_ = 0;
};

}  // namespace poolwatch::serving
