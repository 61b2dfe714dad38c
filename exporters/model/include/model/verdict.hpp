#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/stacks.hpp"
#include "model/time.hpp"

/// The diagnosis: observations in, verdicts and episodes out. No clock, thread or system call inside.
///
/// A *sample* is an observation with its time. Its *symptom* is the verdict that it would get alone. The
/// verdict is a vote among the recent symptoms, and the samples that agree with it are the *evidence*, from
/// which come the culprit and the advice.
namespace poolwatch {
inline namespace model {

enum class Verdict : std::uint8_t {
  healthy,
  compensating,
  starved,
  lane_limited,
  at_max_threads,
  cpu_saturated,
  gc_paused,
  stuck,
  unknown,  ///< Work waits and nothing shows why, or the source does not answer.
};

inline constexpr std::array all_verdicts{
    Verdict::healthy,      Verdict::compensating,   Verdict::starved,
    Verdict::lane_limited, Verdict::at_max_threads, Verdict::cpu_saturated,
    Verdict::gc_paused,    Verdict::stuck,          Verdict::unknown};

/// Whether this symptom makes an episode.
constexpr bool is_unhealthy(Verdict verdict) { return verdict >= Verdict::starved; }
constexpr bool work_waits(Verdict verdict) { return is_unhealthy(verdict) && verdict != Verdict::stuck; }

/// The enumerator's name.
std::string_view to_string(Verdict verdict);

template <class T>
struct ByVerdict {
  T& operator[](Verdict verdict) { return values[static_cast<std::size_t>(verdict)]; }
  const T& operator[](Verdict verdict) const { return values[static_cast<std::size_t>(verdict)]; }

  std::array<T, all_verdicts.size()> values{};
};

/// The work that holds the workers. An empty string is unknown.
struct Culprit {
  std::string lane{};
  std::string origin{};
  std::string waits_in{};
  std::optional<Site> site{};
  std::optional<WaitsFor> waits_for{};
  std::vector<Caller> callers{};  ///< Most first.
};

struct Diagnosis {
  Verdict verdict = Verdict::healthy;
  Time since{};
  std::optional<Culprit> culprit{};
  std::string summary{};
  std::string advice{};
  std::optional<std::int64_t> threads_needed{};  ///< An estimate, for the whole pool.
  std::vector<std::vector<Place>> deadlocks{};
};

}  // namespace model
}  // namespace poolwatch
