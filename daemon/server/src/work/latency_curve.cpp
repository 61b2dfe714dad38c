#include "server/latency_curve.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace poolwatch::serving {
namespace {

using Answers = std::vector<LatencyCurve::Answer>;

/// An overload of 10% takes ten patiences to build its queue.
constexpr int patiences_remembered = 15;
/// An answer counts as slower than another from this ratio on.
constexpr double clearly_slower = 1.1;
constexpr double least_share_of_pairs = 0.75;
/// In standard deviations of chance: for each of the two rises, and for both together.
constexpr double least_certainty = 1.5;
constexpr double least_joint_certainty = 4.5;

LatencyCurve::Duration mean_age(const Answers& answers) {
  LatencyCurve::Duration total{};
  for (const auto& answer : answers) total += answer.age;
  return total / static_cast<int>(answers.size());
}

double answers_per_second(const Answers& answers) {
  double in_hand = 0;
  for (const auto& answer : answers) in_hand += answer.in_hand;
  // By Little's law.
  return in_hand / static_cast<double>(answers.size()) /
         std::chrono::duration<double>(mean_age(answers)).count();
}

/// How certain it is that `after` are slower than `before`, by the Mann-Whitney test. 0 if too few pairs
/// agree.
double certainty_of_rise(const Answers& before, const Answers& after) {
  double slower = 0;
  for (const auto& one : before) {
    for (const auto& other : after) slower += other.age > one.age * clearly_slower ? 1 : 0;
  }
  const auto pairs = static_cast<double>(before.size() * after.size());
  if (slower == 0 || slower < least_share_of_pairs * pairs) return 0;
  return (slower - pairs / 2) / std::sqrt(pairs * static_cast<double>(before.size() + after.size() + 1) / 12);
}

bool rises_twice(const Answers& few, const Answers& more, const Answers& many) {
  const double first = certainty_of_rise(few, more);
  const double second = certainty_of_rise(more, many);
  return std::min(first, second) >= least_certainty && first + second >= least_joint_certainty;
}

}  // namespace

void LatencyCurve::add(const Answer& answer) {
  const auto band = static_cast<std::size_t>(2 * std::log2(answer.in_hand));
  // By arrival, since keeping the last to be answered would favour the slow ones.
  Answer& oldest = *std::ranges::min_element(bands_[std::min(band, bands_.size() - 1)], {}, &Answer::arrival);
  if (answer.arrival >= oldest.arrival) oldest = answer;
}

std::optional<LatencyCurve::Queue> LatencyCurve::find_queue(Time now, Duration patience) const {
  const Time since = now - patiences_remembered * patience;
  // Wide groups suit a noisy route. Narrow ones suit a route whose own time is much of the patience.
  for (const std::size_t width : {2, 1}) {
    for (std::size_t band = 0; band + 3 * width <= bands_.size(); ++band) {
      const Answers many = recent_in(band + 2 * width, width, since);
      if (many.empty() || mean_age(many) < patience / 2 || mean_age(many) > patience * 3 / 2) continue;
      const Answers few = recent_in(band, width, since);
      const Answers more = recent_in(band + width, width, since);
      if (rises_twice(few, more, many)) return Queue{answers_per_second(more), mean_age(few)};
    }
  }
  return std::nullopt;
}

Answers LatencyCurve::recent_in(std::size_t first_band, std::size_t count, Time since) const {
  Answers recent;
  for (const Band& band : std::span(bands_).subspan(first_band, count)) {
    for (const Answer& answer : band) {
      if (answer.in_hand != 0 && answer.arrival >= since) recent.push_back(answer);
    }
  }
  return recent;
}

}  // namespace poolwatch::serving
