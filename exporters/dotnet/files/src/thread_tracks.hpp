#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "trace/events.hpp"
#include "trace/symbols.hpp"

namespace poolwatch::dotnet::files {

/// Where each thread is, by the samples of a trace or, in one with none, by its waits. A trace has no /proc,
/// so a thread counts as asleep while its stack stays the same outside managed code.
class ThreadTracks {
 public:
  void add_sample(const trace::Event& event, bool is_in_managed_code);
  void begin_wait(const trace::Event& event);
  void end_wait(const trace::Event& event);

  /// Forgets the threads that have ended.
  std::vector<trace::CapturedThread> capture(trace::Instant now, trace::Symbols& symbols);

 private:
  struct Track {
    std::shared_ptr<const trace::RawStack> stack{};
    trace::Instant since{};                        ///< When it came to this stack.
    std::optional<trace::Instant> seen_running{};  ///< The last time at this stack.
    std::uint64_t round = 0;
    bool has_left_wait = false;
  };

  Track& track_of(trace::ThreadId thread);

  std::unordered_map<trace::ThreadId, Track> tracks_;
  std::uint64_t round_ = 0;  ///< Of the sampler. It stays 0 in a trace of waits.
};

}  // namespace poolwatch::dotnet::files
