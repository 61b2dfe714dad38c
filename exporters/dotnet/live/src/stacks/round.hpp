#pragma once

#include <map>
#include <memory>
#include <optional>

#include "trace/events.hpp"

namespace poolwatch::dotnet::live {

/// One stack of each managed thread, from the runtime's sampler, and what taking them cost.
class Round {
 public:
  struct Sample {
    std::shared_ptr<const trace::RawStack> stack{};
    bool has_moved = false;  ///< In a later round it ran managed code, or had another stack.
  };

  /// Takes each event of the session. The sampler goes round until it is stopped; the first round is kept.
  void add(const trace::Event& event);

  const std::map<trace::ThreadId, Sample>& by_thread() const { return samples_; }
  trace::Instant time() const { return first_sample_; }
  bool has_lost_events() const { return has_lost_events_; }
  /// How long the runtime held its threads still, over all rounds, by its own events.
  Duration pause() const;

 private:
  std::map<trace::ThreadId, Sample> samples_;
  trace::Instant first_sample_{};
  trace::Instant last_sample_{};
  bool has_lost_events_ = false;
  std::optional<trace::Instant> paused_since_;
  Duration pause_{};
};

}  // namespace poolwatch::dotnet::live
