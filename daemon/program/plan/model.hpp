#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "simulator/scenario.hpp"

/// `poolwatch plan`: the least minimum of threads that meets a target, and the traffic that breaks it.
namespace poolwatch::plan {

using simulator::Duration;

/// A config's service, as the simulator takes it.
struct Model {
  /// Its thread limits are today's.
  simulator::Scenario scenario{};
  /// The config's route behind each of the scenario's. Step and stage have the same index.
  std::vector<config::RouteModel> routes{};
  /// The lanes of routes that get no traffic.
  std::vector<std::string> routes_without_rate{};

  /// Requests a second, over all routes.
  double rate() const;
};

/// Throws config::Error for a service that cannot be planned for. `file` is where it was read from.
Model make_model(const config::Config& config, const std::string& file);

}  // namespace poolwatch::plan
