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
  enum class Source : std::uint8_t { samples, waits };

  explicit ThreadTracks(Source source) : source_(source) {}

  void add_sample(const trace::Event& event, bool is_in_managed_code);
  void begin_wait(const trace::Event& event);
  void end_wait(const trace::Event& event);

  /// Whether `code` names the frames of every thread. A stack with a frame missing may blame the wrong line.
  bool are_all_named(trace::Instant now, const trace::CodeMap& code) const;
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
  bool is_gone(const Track& track, trace::Instant now) const;

  const Source source_;
  std::unordered_map<trace::ThreadId, Track> tracks_;
  std::uint64_t round_ = 0;  ///< Of the sampler, which visits each thread once in a round.
};

}  // namespace poolwatch::dotnet::files
