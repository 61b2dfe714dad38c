#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ipc/commands.hpp"
#include "trace/nettrace.hpp"

namespace poolwatch::dotnet {

/// One stack of each managed thread, from the runtime's sample profiler, and what taking them cost.
class Round {
 public:
  struct Sample {
    std::chrono::nanoseconds time{};
    std::vector<std::uint64_t> addresses{};  ///< Innermost first.
  };

  static std::vector<Provider> providers();

  /// Takes each event of the session. The profiler goes round until it is stopped; the first round is kept.
  void add(const Event& event);

  const std::map<std::uint64_t, Sample>& by_thread() const { return samples_; }
  /// How long the runtime held its threads still, over all rounds, by its own events.
  std::chrono::nanoseconds pause() const;

 private:
  std::map<std::uint64_t, Sample> samples_;
  std::chrono::nanoseconds last_sample_{};

  struct Suspension {
    std::uint64_t thread = 0;
    std::chrono::nanoseconds start{};
  };
  std::optional<Suspension> suspension_;  ///< That has not ended.
  std::chrono::nanoseconds pause_{};
};

}  // namespace poolwatch::dotnet
