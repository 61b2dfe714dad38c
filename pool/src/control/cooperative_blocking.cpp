#include "control/cooperative_blocking.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::control {
namespace {

constexpr Duration delay_step = std::chrono::milliseconds(25);
constexpr Duration longest_delay = std::chrono::milliseconds(250);

}  // namespace

int CooperativeBlocking::target(const Census& census) {
  return std::min(census.min_threads + census.declared_blocked, census.max_threads);
}

int CooperativeBlocking::adjust(const Census& census, int goal) {
  const int wanted = target(census);
  const bool wait_ended = wanted < std::exchange(last_target_, wanted);
  const bool delay_served = delaying() && census.now >= *delay_ends_;

  // A goal above the target is not reason enough: the gate or hill climbing may have put it there.
  if (goal > wanted && added_ > 0 && (wait_ended || delay_served)) return take_back(goal, wanted);
  if (delaying() && !delay_served) return goal;
  delay_ends_.reset();
  return goal < wanted ? add(census, goal, delay_served) : goal;
}

int CooperativeBlocking::take_back(int goal, int wanted) {
  const int surplus = std::min(goal - wanted, added_);
  added_ -= surplus;
  delay_ends_.reset();
  return goal - surplus;
}

int CooperativeBlocking::add(const Census& census, int goal, bool delay_served) {
  const int wanted = target(census);
  const int created_without_delay = census.min_threads + processors_;
  const int without_delay = std::min(wanted, std::max(created_without_delay, census.threads));
  const int raised = std::max(without_delay, delay_served ? goal + 1 : goal);
  added_ += raised - goal;
  if (raised < wanted) {
    const int steps = 1 + (raised - created_without_delay) / processors_;
    delay_ends_ = census.now + std::min(steps * delay_step, longest_delay);
  }
  return raised;
}

}  // namespace poolwatch::control
