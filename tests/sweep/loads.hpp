#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "simulator/simulator.hpp"

namespace sweep {

using namespace poolwatch::simulator;

struct Load {
  struct Change {
    Duration at;
    std::size_t route;
    Traffic traffic;
    int burst = 0;
  };

  Scenario scenario{};
  std::vector<Change> changes{};  ///< In the order of time.
  Duration length = std::chrono::seconds(12);
};

class Chooser;

/// A family of loads. Latency is judged on route 0: in an overload, that is a bystander.
struct Kind {
  std::string_view name;
  void (*fill)(Load&, Chooser&);

  /// Rates, times, spreads, ways of blocking and numbers of routes all come from the seed.
  Load make(int processors, std::uint32_t seed) const;
};

std::span<const Kind> kinds();

}  // namespace sweep
