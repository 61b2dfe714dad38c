#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "plan/report.hpp"
#include "text/duration.hpp"

namespace poolwatch::plan {
namespace {

constexpr int plot_width = 40;

/// A starved pool is slower by orders of magnitude, so the scale is logarithmic.
class Scale {
 public:
  explicit Scale(const Plan& plan) : shortest_(logarithm(plan.target)), longest_(shortest_) {
    for (const auto& [minimum, outcome] : plan.curve) {
      shortest_ = std::min(shortest_, logarithm(outcome.p99));
      longest_ = std::max(longest_, logarithm(outcome.p99));
    }
    shortest_ -= 1;  // So that the shortest bar has a length.
  }

  int columns(Duration time) const {
    return static_cast<int>(std::ceil(plot_width * (logarithm(time) - shortest_) / (longest_ - shortest_)));
  }

 private:
  static double logarithm(Duration time) {
    return std::log1p(std::chrono::duration<double, std::micro>(time).count());
  }

  double shortest_;
  double longest_;
};

std::string label_of(int minimum, const Model& model, const Plan& plan) {
  if (plan.minimum && minimum == plan.minimum->advised) return "  advised";
  if (minimum == model.scenario.min_threads) return "  today";
  return plan.minimum && minimum == plan.minimum->least ? "  least" : "";
}

}  // namespace

std::string plot(const Model& model, const Plan& plan) {
  const Scale scale(plan);
  const int target_column = scale.columns(plan.target);
  std::string text;
  for (const auto& [minimum, outcome] : plan.curve) {
    // A bar that misses the target passes the line, however narrowly it misses.
    const int length =
        std::max(scale.columns(outcome.p99), outcome.p99 > plan.target ? target_column + 1 : 1);
    std::string bar = fmt::format("{:<{}}", std::string(length, '#'), plot_width + 1);
    bar.insert(target_column, 1, '|');
    text += fmt::format("{:>7} {} {}{}{}\n", minimum, bar, outcome.is_cut_short ? "over " : "",
                        text::spoken(outcome.p99), label_of(minimum, model, plan));
  }
  return text;
}

}  // namespace poolwatch::plan
