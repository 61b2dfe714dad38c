#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "diagnosis/sample.hpp"
#include "model/blocked_time.hpp"

namespace poolwatch::diagnosis {

/// Adds up where workers are blocked, in bounded memory. A capture counts only while it is true. Time in
/// which one was wanted and there was none is counted afterwards, half with the capture on each side of it.
class BlockedTimeLog {
 public:
  static constexpr std::size_t most_sites = 50;
  static constexpr std::size_t most_stacks = 200;

  /// Of a sample whose weight and workers the tracker has worked out.
  void add(const Sample& sample);

  std::vector<BlockedAtSite> by_site() const;
  std::vector<BlockedInStack> by_stack() const;

 private:
  struct Total {
    Duration time{};
    std::int64_t sightings = 0;
    Duration last_seen{};  ///< By `watched_for_`.
  };
  template <class Where>
  using Totals = std::map<std::pair<Where, WaitKind>, Total>;

  void add_from_stacks(const Sample& sample);
  void add_from_counts(const Sample& sample);
  void count(const Stacks& stacks, Duration each_worker);
  template <class Where>
  Total& total_of(Totals<Where>& totals, std::size_t most, std::pair<Where, WaitKind> key, Where rest);

  Totals<std::string> sites_;
  Totals<std::vector<Site>> stacks_;
  std::shared_ptr<const Stacks> before_gap_;  ///< The last capture, while the next is wanted.
  std::optional<Time> last_taken_;

  Duration watched_for_{};
  Duration uncounted_{};  ///< Time that waits for a capture to say where it was spent.
  Duration uncounted_since_{};
};

}  // namespace poolwatch::diagnosis
