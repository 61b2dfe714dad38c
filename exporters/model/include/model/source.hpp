#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include "model/identity.hpp"
#include "model/observation.hpp"
#include "model/source_info.hpp"
#include "model/stacks.hpp"

namespace poolwatch {
inline namespace model {

/// How much of an observation is wanted.
enum class Depth : std::uint8_t {
  sample,  ///< For the diagnosis, several times a second. Histograms and figures from /proc may be left out.
  scrape,  ///< Everything.
};

/// A request to change limits, or the limits that are set. A lane's 0 is no limit.
struct PoolLimits {
  std::optional<int> min_threads{};
  std::optional<int> max_threads{};
  std::map<std::string, int> lanes{};
};

/// Thrown by a source whose pool has ended for good. It is then no longer listed.
class SourceEnded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A pool that can be watched. Each member has a calling thread of its own, so they may run at the same time.
/// Any may throw, and all but change_limits() may hang: that costs only this source's series. An exception's
/// text is shown to the user.
class Source {
 public:
  explicit Source(SourceInfo info) : info_(std::move(info)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  const SourceInfo& info() const { return info_; }
  /// Also while the source does not answer. Any thread may call it, and it must neither hang nor throw.
  virtual Identity identity() const { return {}; }

  /// The pool as it is now. Called once a period for a sample, and in between for scrapes.
  virtual Observation observe(Depth depth) = 0;

  /// Called about twice a second while there is a sign of trouble, and when a user asks. A source keeps its
  /// own budget: while another capture would cost too much, it gives the last again. Nothing if it cannot.
  virtual std::optional<Stacks> capture_stacks() { return std::nullopt; }

  /// Makes all of the changes or none, and returns the limits then set. Throws std::invalid_argument.
  virtual PoolLimits change_limits(const PoolLimits& /*changes*/) {
    throw std::invalid_argument("poolwatch only watches this source, and cannot change its limits");
  }

 private:
  const SourceInfo info_;
};

}  // namespace model
}  // namespace poolwatch
