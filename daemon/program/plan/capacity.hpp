#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "plan/model.hpp"

/// What follows from means alone, by Little's law. A run of limited length would miss a slight overload.
namespace poolwatch::plan {

/// Something of which the service has only so much.
struct Capacity {
  enum class Kind {
    threads,
    cpu,
    resource,     ///< A lock or permits.
    route_limit,  ///< A route's `max_concurrency`.
  };

  Kind kind{};
  std::size_t index = 0;  ///< Of the resource or the route.
  std::string name{};     ///< As "cpu", "permit db" or "lock ledger".
  double use = 0;         ///< The share that today's traffic needs on average.
};

/// The busiest first. That of `threads` is the pool's maximum.
std::vector<Capacity> capacities_of(const Model& model);

/// The scenario with no end of that capacity.
simulator::Scenario without_limit(simulator::Scenario scenario, const Capacity& capacity);

/// How many requests are in that stage on average, those that wait for a lock or permit left aside.
double mean_requests_in(const simulator::Traffic& route, const simulator::Stage& stage);

/// Whether the stage keeps its worker while it waits.
bool blocks(const simulator::Stage& stage);

/// Workers that compute or block, on average.
double mean_busy_workers(const simulator::Scenario& scenario);

}  // namespace poolwatch::plan
