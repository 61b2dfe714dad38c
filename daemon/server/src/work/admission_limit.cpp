#include "server/admission_limit.hpp"

#include <algorithm>
#include <cmath>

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

constexpr int lowest_limit = 2;
constexpr int smallest_round = 5;
/// A round is losing if it loses one request in this many, and hopeless if it answers fewer than that.
constexpr int one_in = 5;
constexpr double cut_factor = 2.0 / 3;
constexpr double least_growth = 1.1;
/// A round ends before the queue has filled up to its limit, so larger steps overshoot.
constexpr double most_growth = 4.0 / 3;

/// The limit is lifted when it has refused nothing for this many patiences.
constexpr int calm_patiences = 3;
/// After a limit that did not help, none is tried for this many patiences. Each further failure doubles it.
constexpr int shortest_hold_off = 2;
constexpr int longest_hold_off = 32;

}  // namespace

std::optional<AdmissionLimit::Ticket> AdmissionLimit::admit(Time now) {
  Ticket ticket{.arrival = now, .answers_before = answers_};
  std::unique_lock lock(mutex_, std::defer_lock);
  if (limit_ != 0) {
    lock.lock();
    if (now - last_refusal_ > calm_patiences * patience_) lift();
    if (limit_ != 0 && admitted_ >= limit_) {
      last_refusal_ = now;
      return std::nullopt;
    }
    if (limit_ != 0) ticket.round = round_number_;
  }
  ++admitted_;
  return ticket;
}

void AdmissionLimit::on_answered(const Ticket& ticket, Time now) {
  ++answers_;
  if (!is_watching_) return;
  const std::lock_guard lock(mutex_);
  if (limit_ != 0) return add_to_round(ticket, now, false);

  // A quick answer shows that no queue stands, and a slow one that only some clients are impatient.
  const Duration age = now - ticket.arrival;
  const bool is_like_the_lost = age > patience_ / 2 && age < patience_ * 2;
  if (!is_like_the_lost || ++streak_.answers >= streak_.losses * answers_that_outweigh_a_loss) lift();
}

bool AdmissionLimit::on_lost(const Ticket& ticket, Time now) {
  if (now - ticket.arrival < least_patience) return false;
  const std::lock_guard lock(mutex_);
  if (limit_ != 0) {
    add_to_round(ticket, now, true);
    return false;
  }
  if (now < no_limit_before_ || !extend_streak(ticket, now)) return false;

  last_refusal_ = now;
  stale_after_ = patience_ * 2 / 3;
  begin_round(streak_.answers_per_second * FractionalSeconds(patience_).count() / 2, true);
  return true;
}

/// True once the streak shows overload.
bool AdmissionLimit::extend_streak(const Ticket& ticket, Time now) {
  const Duration age = now - ticket.arrival;
  if (!is_watching_.exchange(true) || now - streak_.last_loss > patience_) {
    const auto answers = static_cast<double>(answers_ - ticket.answers_before);
    streak_ = {.first_loss = now, .answers_per_second = answers / FractionalSeconds(age).count()};
  }
  streak_.last_loss = now;
  patience_ += (age - patience_) / ++streak_.losses;  // The mean.
  return streak_.losses >= least_losses && now - streak_.first_loss >= shortest_streak;
}

void AdmissionLimit::add_to_round(const Ticket& ticket, Time now, bool is_lost) {
  if (ticket.round != round_number_) return;
  round_.total_age += now - ticket.arrival;
  round_.lost += is_lost ? 1 : 0;
  if (++round_.ended >= std::max<int>(limit_, smallest_round)) judge_round(now);
}

void AdmissionLimit::judge_round(Time now) {
  const Duration mean_age = round_.total_age / round_.ended;
  const bool is_losing = round_.lost * one_in >= round_.ended && mean_age > patience_ * 2 / 3;
  const bool is_hopeless = is_losing && (round_.ended - round_.lost) * one_in < round_.ended;

  if (is_hopeless && limit_ > lowest_limit) return begin_round(lowest_limit, true);
  if (is_losing && round_.follows_cut) {
    // Fewer at once are no quicker, so the route is slow and not overloaded. A limit would only add losses.
    patiences_to_hold_off_ = std::clamp(2 * patiences_to_hold_off_, shortest_hold_off, longest_hold_off);
    no_limit_before_ = now + patiences_to_hold_off_ * patience_;
    return lift();
  }
  if (round_.follows_cut) {
    // What is left after a cut may be the handler's own time, so only a rise from here counts as a queue.
    too_slow_ = mean_age + (patience_ - mean_age) / 3;
    patiences_to_hold_off_ = 0;
  } else if (is_losing || mean_age > too_slow_) {
    return begin_round(limit_ * cut_factor, true);
  }
  const double room = FractionalSeconds(too_slow_) / FractionalSeconds(std::max(mean_age, Duration(1)));
  const bool is_binding = now - last_refusal_ < patience_;
  begin_round(is_binding ? std::ceil(limit_ * std::clamp(room, least_growth, most_growth)) : limit_.load(),
              false);
}

void AdmissionLimit::begin_round(double limit, bool is_cut) {
  limit_ = std::max(static_cast<int>(limit), lowest_limit);
  round_ = {.follows_cut = is_cut};
  ++round_number_;
}

void AdmissionLimit::lift() {
  limit_ = 0;
  stale_after_ = Duration::max();
  is_watching_ = false;
}

}  // namespace poolwatch::serving
