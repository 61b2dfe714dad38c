#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/time.hpp"

/// Relief: poolwatch manages the minimum of a running .NET pool for a while, at its operator's request.
namespace poolwatch {
inline namespace model {

/// When a daemon may begin it.
enum class ReliefMode : std::uint8_t { never, on_request, automatic };

/// As the setting is written.
std::string_view to_string(ReliefMode mode);

/// One that is under way, whichever poolwatch began it.
struct Relief {
  int min_threads = 0;
  int original_min_threads = 0;
  Time until{};
};

/// What an operator asks for.
struct ReliefTerms {
  static constexpr std::chrono::hours longest{24};
  static constexpr int most_threads = 32767;  ///< The runtime counts threads in 16 bits.

  Duration length = std::chrono::minutes(15);
  std::optional<int> max_threads{};
};

}  // namespace model
}  // namespace poolwatch
