#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "event_queue.hpp"
#include "simulator/scenario.hpp"

namespace poolwatch::simulator {

/// A part of a stage, with its chance and its time decided.
struct Step {
  enum class Kind { compute, pause, acquire, release, next_item };

  Kind kind{};
  Blocking blocking{};
  std::size_t resource = 0;
  Duration time{};
};

/// One request on its way through the pool.
struct Request {
  bool is_live = false;  ///< Finished ones are kept for reuse.
  std::uint64_t number = 0;
  std::size_t route = 0;
  Duration arrived{};
  Duration client_leaves = never;
  bool has_started = false;
  bool is_abandoned = false;  ///< Its client has gone, or it was refused.
  bool has_client = false;    ///< Of a closed loop.
  std::vector<Step> steps{};
  std::size_t next_step = 0;
  std::optional<Blocking> blocked_in{};  ///< While it waits.

  // What the monitor knows of its current item.
  bool is_listed = false;  ///< Among those that have changed since the last look.
  std::optional<Blocking> seen_in{};
  Duration seen_since{};
  std::optional<Duration> slept{};  ///< Before `seen_since`; none if it was never seen asleep.

  const Step& last_step() const { return steps[next_step - 1]; }
};

}  // namespace poolwatch::simulator
