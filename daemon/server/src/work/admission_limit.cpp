#include "server/admission_limit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace poolwatch::serving {
namespace {

using FractionalSeconds = std::chrono::duration<double>;

/// A client that leaves sooner than this was not waiting for us.
constexpr std::chrono::milliseconds least_patience{50};
/// So that neither chance nor many clients that leave at one moment pass for overload.
constexpr int least_losses = 8;
constexpr std::chrono::milliseconds shortest_streak{500};
/// A streak ends when it has this many answers for each loss.
constexpr int answers_that_outweigh_a_loss = 3;
/// During a streak, a queue is looked for this often. One that forms by chance is short, or soon gone.
constexpr std::chrono::milliseconds check_interval{100};
constexpr int checks_that_show_a_queue = 4;
constexpr int fewest_waiters = 3;
/// The curve needs one in so many of the answers that are too quick ever to be lost.
constexpr std::uint64_t quick_answers_per_sample = 16;
/// After an outage the queue is full at once, and no growth shows it. So a queue is remembered for this long.
constexpr std::chrono::minutes memory_of_queue{1};

constexpr int lowest_limit = 2;
constexpr int smallest_round = 5;
constexpr double least_cut = 0.85;
constexpr int cuts_before_trial = 3;
constexpr double trial_factor = 1.0 / 4;
constexpr double least_growth = 1.1;
/// A round ends before the queue has filled up to its limit, so larger steps overshoot.
constexpr double most_growth = 4.0 / 3;
constexpr int quick_answers_to_raise = 2;
constexpr int most_quick_raise = 8;

/// The limit is lifted when it has refused nothing for this long, and is mostly unused.
constexpr std::chrono::milliseconds calm{900};
/// However much it is used, it is lifted after this many patiences more.
constexpr int calm_patiences = 3;
/// A round in which no request ends for this many patiences counts as lost.
constexpr int patiences_of_standstill = 2;
/// After a limit that did not help, none is tried for this many patiences. Each further failure doubles it.
constexpr int shortest_hold_off = 2;
constexpr int longest_hold_off = 32;

}  // namespace

std::optional<AdmissionLimit::Ticket> AdmissionLimit::admit(Time now) {
  Ticket ticket{.arrival = now, .answers_before = answers_};
  std::unique_lock lock(mutex_, std::defer_lock);
  if (limit_ != 0) {
    lock.lock();
    if (limit_ != 0) review(now);
    if (limit_ != 0 && in_hand_ >= limit_) {
      last_refusal_ = now;
      return std::nullopt;
    }
    if (limit_ != 0) ticket.round = round_number_;
    last_movement_ = now;
  }
  ticket.in_hand = ++in_hand_;
  return ticket;
}

void AdmissionLimit::on_answered(const Ticket& ticket, Time now) {
  const Duration age = now - ticket.arrival;
  const std::uint64_t number = answers_++;
  std::unique_lock lock(mutex_, std::defer_lock);
  if (is_watching_) {
    lock.lock();
  } else {
    const bool is_wanted = age > least_patience / 10 || number % quick_answers_per_sample == 0;
    if (!is_wanted || !lock.try_lock()) return;
  }
  curve_.add({ticket.arrival, ticket.in_hand, age});

  if (limit_ != 0) {
    resume_after_outage();
    raise_if_quick(ticket, age);
    return add_to_round(ticket, now, false);
  }
  // A quick answer shows that no queue stands, and a slow one that only some clients are impatient.
  const bool is_like_the_lost = age > patience_ / 2 && age < patience_ * 2;
  if (!is_like_the_lost || ++streak_.answers >= streak_.losses * answers_that_outweigh_a_loss)
    is_watching_ = false;
}

bool AdmissionLimit::on_lost(const Ticket& ticket, Time now) {
  if (now - ticket.arrival < least_patience) return false;
  const std::lock_guard lock(mutex_);
  curve_.add({ticket.arrival, ticket.in_hand, now - ticket.arrival});
  if (limit_ != 0) {
    // A client that leaves before the age that we aim at says nothing about the limit.
    if (now - ticket.arrival > target_age()) add_to_round(ticket, now, true);
    return false;
  }
  extend_streak(ticket, now);
  if (now < std::max(no_limit_before_, streak_.next_check)) return false;
  streak_.next_check = now + check_interval;
  look_for_waiters();
  const bool is_long = streak_.losses >= least_losses && now - streak_.first_loss >= shortest_streak;
  return is_long && limit_if_overloaded(now);
}

void AdmissionLimit::extend_streak(const Ticket& ticket, Time now) {
  const Duration age = now - ticket.arrival;
  if (!is_watching_.exchange(true) || now - streak_.last_loss > patience_) {
    const auto answers = static_cast<double>(answers_ - ticket.answers_before);
    streak_ = {.first_loss = now, .answers_per_second = answers / FractionalSeconds(age).count()};
  }
  streak_.last_loss = now;
  patience_ += (age - patience_) / ++streak_.losses;  // The mean.
}

void AdmissionLimit::look_for_waiters() {
  const Waiters waiters = count_waiting_();
  const int waiting = waiters.all();
  const bool may_be_pools_mistake = waiters.is_lane_limit_in_doubt && waiters.for_resources == 0;
  if (may_be_pools_mistake || waiting < std::max(fewest_waiters, in_hand_ / 2)) {
    streak_.checks_with_waiters = 0;
    return;
  }
  ++streak_.checks_with_waiters;
  streak_.in_service = in_hand_ - waiting;
}

bool AdmissionLimit::limit_if_overloaded(Time now) {
  const std::optional<LatencyCurve::Queue> queue = curve_.find_queue(now, patience_);
  const bool is_seen_to_queue = streak_.checks_with_waiters >= checks_that_show_a_queue;
  if (!queue && !is_seen_to_queue && now >= known_to_queue_until_) return false;

  own_time_ = queue ? std::min(queue->least_age, patience_ / 2) : Duration();
  last_refusal_ = last_movement_ = now;
  stale_after_ = patience_ * 2 / 3;
  const double per_second = queue ? queue->answers_per_second : streak_.answers_per_second;
  double limit = per_second * FractionalSeconds(patience_).count() / 2;
  limit_after_outage_ = 0;
  if (!queue && streak_.answers == 0) {
    // This may be an outage, which says nothing of the capacity. The requests in service do.
    limit = std::max<double>(limit, 2 * streak_.in_service);
    limit_after_outage_ = std::max(last_good_limit_, 3 * streak_.in_service + fewest_waiters);
  }
  begin_round(limit, {.cuts_before = cuts_before_trial});
  return true;
}

/// Acts on what only the passing of time shows.
void AdmissionLimit::review(Time now) {
  const int in_hand = in_hand_;
  if (std::exchange(last_in_hand_, in_hand) != in_hand) last_movement_ = now;
  const Duration enough = 4 * in_hand <= limit_ ? calm : calm + calm_patiences * patience_;
  if (now - last_refusal_ > enough) return lift();
  if (in_hand >= limit_ && now - last_movement_ > patiences_of_standstill * patience_) {
    last_movement_ = now;
    on_late_round(now, patience_, true);
  }
}

void AdmissionLimit::resume_after_outage() {
  if (limit_after_outage_ == 0) return;
  begin_round(std::max<int>(limit_, limit_after_outage_), {});
  // If the route has in fact lost its capacity, this limit fails, and is not tried again.
  limit_after_outage_ = last_good_limit_ = 0;
}

/// Opens the route within a few answers when it has become quick again, where rounds would take seconds.
void AdmissionLimit::raise_if_quick(const Ticket& ticket, Duration age) {
  if (age > target_age() / 2) {
    quick_ = {};
    return;
  }
  quick_.total_in_hand += std::min<int>(ticket.in_hand, limit_);
  quick_.total_age += std::max(age, Duration(1));
  if (++quick_.answers < quick_answers_to_raise) return;
  // By Little's law, with a margin because so few answers are a rough measure.
  const double room = 0.75 * quick_.total_in_hand * (FractionalSeconds(target_age()) / quick_.total_age);
  quick_ = {};
  if (room >= limit_ + 1) begin_round(std::min<double>(room, limit_ + most_quick_raise), {});
}

void AdmissionLimit::add_to_round(const Ticket& ticket, Time now, bool is_lost) {
  if (ticket.round != round_number_) return;
  round_.total_age += now - ticket.arrival;
  round_.lost += is_lost ? 1 : 0;
  if (++round_.ended >= std::max<int>(limit_, smallest_round)) judge_round(now);
}

void AdmissionLimit::judge_round(Time now) {
  const Duration mean_age = round_.total_age / round_.ended;
  const bool is_hopeless = 2 * round_.lost > round_.ended;
  if (is_hopeless || mean_age > target_age()) return on_late_round(now, mean_age, is_hopeless);

  patiences_to_hold_off_ = 0;
  own_time_ = std::min(own_time_, mean_age);
  if (now - last_refusal_ > patience_) return begin_round(limit_, {});
  last_good_limit_ = limit_;
  known_to_queue_until_ = now + memory_of_queue;
  const double room = FractionalSeconds(target_age()) / std::max(mean_age, Duration(1));
  begin_round(std::ceil(limit_ * std::clamp(room, least_growth, most_growth)), {});
}

void AdmissionLimit::on_late_round(Time now, Duration mean_age, bool is_hopeless) {
  if (round_.lost == round_.ended) {
    limit_after_outage_ = std::max(limit_after_outage_, last_good_limit_);
    // The queue is kept short for as long as it is seen, so that an outage leaves no backlog.
    if (const int waiting = count_waiting_().all(); waiting > 0)
      return begin_round(std::min<int>(limit_, in_hand_ - waiting + lowest_limit), {.cuts_before = 1});
  }
  if (round_.is_trial) return judge_late_trial(now, mean_age, is_hopeless);
  if (round_.cuts_before >= (is_hopeless ? 1 : cuts_before_trial))
    return begin_round(limit_ * trial_factor, {.is_trial = true});
  const double factor = std::min(least_cut, FractionalSeconds(target_age()) / mean_age);
  begin_round(limit_ * factor, {.cuts_before = round_.cuts_before + 1});
}

void AdmissionLimit::judge_late_trial(Time now, Duration mean_age, bool is_hopeless) {
  if (!is_hopeless && mean_age < patience_ * 4 / 5) {
    const bool may_get_quicker = round_.age_before == Duration() || mean_age < round_.age_before * 4 / 5;
    if (may_get_quicker && limit_ > lowest_limit)
      return begin_round(limit_ * trial_factor, {.is_trial = true, .age_before = mean_age});
    own_time_ = mean_age;
    return begin_round(std::ceil(limit_ * most_growth), {});
  }
  // Fewer at once are no quicker, so the route is slow or down, and a limit would only add losses.
  if (!is_hopeless) known_to_queue_until_ = {};
  patiences_to_hold_off_ = std::clamp(2 * patiences_to_hold_off_, shortest_hold_off, longest_hold_off);
  no_limit_before_ = now + patiences_to_hold_off_ * patience_;
  curve_ = {};
  lift();
}

void AdmissionLimit::begin_round(double limit, const Round& round) {
  limit_ = std::max(static_cast<int>(limit), lowest_limit);
  round_ = round;
  if (round.cuts_before > 0 && limit_ == lowest_limit) round_.is_trial = true;
  ++round_number_;
}

void AdmissionLimit::lift() {
  limit_ = 0;
  stale_after_ = Duration::max();
  is_watching_ = false;
}

}  // namespace poolwatch::serving
