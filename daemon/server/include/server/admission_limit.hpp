#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>

namespace poolwatch::serving {

/// Keeps an overloaded route useful: it admits only as many requests as the route can answer in time.
///
/// A request is *lost* if its deadline passes or its client leaves. The *patience* is the age at which that
/// happens; it is measured, since often only the clients know it. There is no limit until requests are being
/// lost and none is answered quickly. The first limit is what the route answers in half the patience. It is
/// then corrected in *rounds*, each judged by the requests that it admitted.
///
/// Turned down: serving the newest first, and a short queue. Neither reaches requests that wait inside their
/// handler, as for a database connection.
///
/// It reads no clock, and any thread may use it. Until a request is lost, it takes no lock.
class AdmissionLimit {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Duration = std::chrono::steady_clock::duration;

  struct Ticket {
    Time arrival{};
    std::uint64_t answers_before = 0;
    std::uint64_t round = 0;  ///< 0 if there was no limit.
  };

  /// Empty if the request is to be refused. Otherwise release() must follow, when it uses nothing any more.
  std::optional<Ticket> admit(Time now);
  void release() { --admitted_; }

  // One of these for each ticket.
  void on_answered(const Ticket& ticket, Time now);
  /// True if this loss brings a limit into force.
  bool on_lost(const Ticket& ticket, Time now);

  /// Whether a request has been queued for so long that starting it would only delay the others.
  bool is_stale(const Ticket& ticket, Time now) const { return now - ticket.arrival > stale_after_.load(); }
  /// 0 if there is none.
  int limit() const { return limit_; }

 private:
  /// Losses with no quick answer between them.
  struct Streak {
    Time first_loss{};
    Time last_loss{};
    int losses = 0;
    int answers = 0;
    double answers_per_second = 0;  ///< While the first lost request waited.
  };

  struct Round {
    bool follows_cut = false;
    int ended = 0;
    int lost = 0;
    Duration total_age{};
  };

  bool extend_streak(const Ticket& ticket, Time now);
  void add_to_round(const Ticket& ticket, Time now, bool is_lost);
  void judge_round(Time now);
  void begin_round(double limit, bool is_cut);
  void lift();

  std::atomic<int> admitted_ = 0;
  std::atomic<std::uint64_t> answers_ = 0;
  std::atomic<int> limit_ = 0;
  std::atomic<bool> is_watching_ = false;  ///< There is a streak or a limit.
  std::atomic<Duration> stale_after_ = Duration::max();

  std::mutex mutex_;  ///< For the rest, and for every change of `limit_`.
  Duration patience_{};
  Streak streak_;
  Round round_;
  std::uint64_t round_number_ = 0;
  Duration too_slow_{};  ///< A mean age above this cuts the limit.
  Time last_refusal_{};
  Time no_limit_before_{};
  int patiences_to_hold_off_ = 0;
};

}  // namespace poolwatch::serving
