#include "control/cooperative_blocking.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::control {
namespace {

constexpr Duration delay_step = std::chrono::milliseconds(25);
constexpr Duration longest_delay = std::chrono::milliseconds(250);

}  // namespace

int CooperativeBlocking::target(const Sample& sample) {
  return std::min(sample.min_threads + sample.declared_blocked, sample.max_threads);
}

int CooperativeBlocking::adjust(const Sample& sample, int goal) {
  const int wanted = target(sample);
  const bool wait_ended = wanted < std::exchange(last_target_, wanted);
  const bool delay_served = delaying() && sample.now >= *delay_ends_;

  // A goal above the target is not reason enough: the gate or hill climbing may have put it there.
  if (goal > wanted && added_ > 0 && (wait_ended || delay_served)) return take_back(goal, wanted);
  if (delaying() && !delay_served) return goal;
  delay_ends_.reset();
  return goal < wanted ? add(sample, goal, delay_served) : goal;
}

int CooperativeBlocking::take_back(int goal, int wanted) {
  const int surplus = std::min(goal - wanted, added_);
  added_ -= surplus;
  delay_ends_.reset();
  return goal - surplus;
}

int CooperativeBlocking::add(const Sample& sample, int goal, bool delay_served) {
  const int wanted = target(sample);
  const int created_without_delay = sample.min_threads + processors_;
  const int without_delay = std::min(wanted, std::max(created_without_delay, sample.threads));
  const int raised = std::max(without_delay, delay_served ? goal + 1 : goal);
  added_ += raised - goal;
  if (raised < wanted) {
    const int steps = 1 + (raised - created_without_delay) / processors_;
    delay_ends_ = sample.now + std::min(steps * delay_step, longest_delay);
  }
  return raised;
}

}  // namespace poolwatch::control
