#include "config/config.hpp"
#include "settings.hpp"

namespace poolwatch::config {
namespace {

/// The steps of each route. Neither the order of the routes nor their limits matter here.
std::map<std::string, std::vector<Step>> behaviour_of(const Service& service) {
  std::map<std::string, std::vector<Step>> steps;
  for (const RouteModel& route : service.routes) steps[route.lane_name()] = route.steps;
  return steps;
}

}  // namespace

std::vector<std::string> changes_needing_restart(const Config& running, const Config& next) {
  std::vector<std::string> names;
  for (const Setting& setting : settings()) {
    if (setting.applies == Applies::at_start && setting.write(running) != setting.write(next)) {
      names.push_back(setting.name());
    }
  }
  if (running.service.permits != next.service.permits) names.emplace_back("permits");
  if (running.service.upstreams != next.service.upstreams) names.emplace_back("upstream");
  if (behaviour_of(running.service) != behaviour_of(next.service)) {
    names.emplace_back("route paths and steps");
  }
  return names;
}

std::vector<std::string> changes_needing_restart(const AttachConfig& running, const AttachConfig& next) {
  std::vector<std::string> names;
  for (const auto& [name, value] : running.fixed) {
    if (value != next.fixed.at(name)) names.push_back(name);
  }
  return names;
}

}  // namespace poolwatch::config
