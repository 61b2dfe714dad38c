#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <vector>

namespace poolwatch::serving {

/// How long a route's answers took, by how many requests it had in hand when each arrived. This shows a queue
/// that the server cannot see, as for a database connection or in another service.
///
/// Behind a queue, a request that finds twice as many takes twice as long. On a route that scales, the two
/// are unrelated. When such a route suddenly slows down, both rise, but the time does so in one step. So a
/// queue is found only if the time rises from few to more, and again from more to many.
class LatencyCurve {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Duration = std::chrono::steady_clock::duration;

  struct Answer {
    Time arrival{};
    int in_hand = 0;  ///< At its arrival, itself included.
    Duration age{};
  };

  struct Queue {
    double answers_per_second = 0;
    Duration least_age{};  ///< Of those that found the fewest.
  };

  void add(const Answer& answer);
  /// The queue that has lately grown until answers took about `patience`, if there is one.
  std::optional<Queue> find_queue(Time now, Duration patience) const;

 private:
  /// The answers that arrived last, among those that found about equally many.
  using Band = std::array<Answer, 12>;

  std::vector<Answer> recent_in(std::size_t first_band, std::size_t count, Time since) const;

  std::array<Band, 32> bands_{};  ///< Two for each doubling of `in_hand`.
};

}  // namespace poolwatch::serving
