#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "diagnosis/http_stats.hpp"
#include "diagnosis/time.hpp"
#include "poolwatch/stats.hpp"

/// The diagnosis: samples in, verdicts and episodes out. No clock, thread or system call inside.
///
/// One sample has a *symptom*: the verdict that it would get alone. The verdict is a vote among the symptoms
/// of the recent samples.
namespace poolwatch::exporters {

enum class Verdict : std::uint8_t {
  healthy,
  compensating,
  starved,
  lane_limited,
  at_max_threads,
  cpu_saturated
};

inline constexpr std::array all_verdicts{Verdict::healthy,        Verdict::compensating,
                                         Verdict::starved,        Verdict::lane_limited,
                                         Verdict::at_max_threads, Verdict::cpu_saturated};

/// Whether work waits under this verdict.
constexpr bool is_unhealthy(Verdict verdict) { return verdict >= Verdict::starved; }

/// The enumerator's name.
std::string_view to_string(Verdict verdict);

template <class T>
struct ByVerdict {
  T& operator[](Verdict verdict) { return values[static_cast<std::size_t>(verdict)]; }
  const T& operator[](Verdict verdict) const { return values[static_cast<std::size_t>(verdict)]; }

  std::array<T, all_verdicts.size()> values{};
};

/// The unhealthy verdict with the most votes.
Verdict commonest_trouble(const ByVerdict<int>& votes);

struct Sample {
  Time time{};
  Stats pool{};
  Duration cpu_time{};          ///< Total, of the process.
  RequestDurations requests{};  ///< Total.

  // The tracker works these out.
  double cpu_percent = 0;  ///< Over the last second; 100 is all of the pool's processors.
  double completed_per_second = 0;
  Verdict symptom{};
};

/// Oldest first, and never empty.
using Samples = std::span<const Sample>;

inline constexpr std::chrono::milliseconds sample_period{100};
inline constexpr int samples_in_vote = 15;

struct Culprit {
  std::string lane{};
  std::string origin{};
  std::string waits_in{};
};

struct Diagnosis {
  Verdict verdict = Verdict::healthy;
  Time since{};
  std::optional<Culprit> culprit{};
  std::string summary{};
  std::string advice{};
  std::optional<std::int64_t> threads_needed{};
};

/// Whether it is the lane's limit that keeps its queue waiting.
bool is_held(const LaneStats& lane, const Stats& pool);

Verdict classify(const Sample& sample, Duration wait_threshold);

/// From the last `samples_in_vote` samples. It takes more votes to change `previous` than to keep it.
Diagnosis diagnose(Samples recent, const Diagnosis& previous);

}  // namespace poolwatch::exporters
