#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <vector>

#include "plan/report.hpp"

namespace poolwatch::plan {

// Boost.JSON would write 1.25 as 1.25E0, with digits that mean nothing here.
std::string to_json(const Plan& plan) {
  std::vector<std::string> points;
  points.reserve(plan.curve.size());
  for (const auto& [minimum, outcome] : plan.curve) {
    points.push_back(fmt::format(R"({{"min_threads":{},"p99_ms":{:.3f}}})", minimum,
                                 std::chrono::duration<double, std::milli>(outcome.p99).count()));
  }
  const auto& bottleneck = plan.breaking.bottleneck;
  return fmt::format(R"({{"min_threads":{},"breaks_at":{:.3g},"bottleneck":{},"curve":[{}]}})",
                     plan.minimum ? std::to_string(plan.minimum->advised) : "null", plan.breaking.traffic,
                     boost::json::serialize(boost::json::value(bottleneck ? bottleneck->name : "steps")),
                     fmt::join(points, ","));
}

}  // namespace poolwatch::plan
