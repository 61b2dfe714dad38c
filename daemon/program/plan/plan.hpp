#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/capacity.hpp"
#include "plan/model.hpp"
#include "plan/trials.hpp"

namespace poolwatch::plan {

/// What is added to the least minimum, for what the model leaves out.
constexpr int margin_percent = 20;

struct Minimum {
  int least = 0;    ///< That meets the target in the simulation.
  int advised = 0;  ///< With the margin, and at least the default.
};

struct Breaking {
  double traffic = 0;  ///< The highest multiple of today's that meets the target.
  /// Nothing if the steps alone take longer than the target, with no waiting at all.
  std::optional<Capacity> bottleneck{};
};

/// What awaiting one blocking step would buy.
struct Saving {
  std::size_t route = 0;
  std::size_t step = 0;
  double workers = 0;         ///< That it blocks on average, those in its queue left aside.
  bool is_simulated = false;  ///< Only the largest are.
  std::optional<Minimum> minimum{};
};

struct Plan {
  Duration target{};
  Effort effort{};
  std::optional<Minimum> minimum{};  ///< Nothing if none meets the target.
  std::map<int, Outcome> curve{};    ///< By minimum.
  Breaking breaking{};               ///< With the advised minimum, or else the highest.
  std::vector<Saving> savings{};     ///< The best first.
};

/// The same arguments give the same plan.
Plan make_plan(const Model& model, Duration target);

}  // namespace poolwatch::plan
