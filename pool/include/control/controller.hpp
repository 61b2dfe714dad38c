#pragma once

#include <cstdint>
#include <functional>

#include "control/census.hpp"
#include "poolwatch/options.hpp"

/// All that the scheduler, the monitor and the simulator know of a policy.
namespace poolwatch::control {

/// The scheduling rules that a policy needs. They never change while a pool runs.
struct Discipline {
  /// Each lane has its own queues, served in the decided order, and children take turns with them. Otherwise
  /// there is one queue for all, and a worker's own children always come first.
  bool serves_lanes_fairly = false;
  bool has_stand_ins = false;  ///< Each blocked worker raises the goal by one, at once.
  bool keeps_minimum = false;  ///< Idle workers retire only down to the minimum.
  int reserve = 0;             ///< At most this many of the last workers are kept from lanes that hold some.
  bool reads_process_cpu = false;
  bool examines_waits = false;  ///< Asks the kernel what blocked workers wait for.
  int default_max_threads = 0;
};

Discipline discipline_of(Policy policy);

/// Decides on each tick. It remembers the earlier ones.
using Controller = std::function<Decision(const Census&)>;

struct ControllerSettings {
  Policy policy = Policy::adaptive;
  int processors = 1;
  int min_threads = 1;
  std::uint32_t seed = 0;
};

Controller make_controller(const ControllerSettings& settings);

}  // namespace poolwatch::control
