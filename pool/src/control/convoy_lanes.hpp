#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "control/census.hpp"

namespace poolwatch::control {

/// The lanes of a convoy. Without an address to go by, lanes are in one queue if their waits are alike.
class ConvoyLanes {
 public:
  /// `usual_wait` is 0 where waits say nothing, as behind a mutex.
  ConvoyLanes(std::span<const std::size_t> lanes, Duration usual_wait);

  /// Returns the sum of the lanes, with `finished` counted since the last step. Drops those whose waits are
  /// unlike the rest.
  LaneCensus step(const Census& census);
  void add(std::size_t lane);

  bool is_similar(const ConvoyLanes& other) const { return is_similar(other.usual_wait_); }
  /// Whether a lane outside has just ended a wait that may have been in the same queue.
  bool has_similar_lane_outside(const Census& census) const;
  std::span<const std::size_t> lanes() const { return lanes_; }
  /// Lanes outside that seem to belong, and are too quiet ever to give evidence of their own. As of the last
  /// step.
  std::span<const std::size_t> candidates() const { return candidates_; }

 private:
  struct Record {
    bool is_member = false;
    std::optional<std::uint64_t> finished{};  ///< Its total at the last step.
    int dissimilar_in_a_row = 0;
    bool is_outsider = false;  ///< It has shown that it is not one of the quiet lanes in this queue.
  };

  bool is_similar(Duration wait) const;
  void drop_an_outsider();
  void find_candidates(const Census& census, int asleep);

  std::vector<std::size_t> lanes_;
  std::vector<std::size_t> candidates_;
  std::vector<Record> records_;  ///< By lane.
  Duration usual_wait_;
};

}  // namespace poolwatch::control
