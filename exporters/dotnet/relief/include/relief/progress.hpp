#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "relief/policy.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::relief {

enum class Ending : std::uint8_t {
  released,     ///< We ended it, and the minimum is back.
  yielded,      ///< The service set a minimum of its own, which stays.
  taken_over,   ///< Our lease lapsed, and another poolwatch has one now.
  failed,       ///< The assembly met an exception, and put the minimum back.
  unconfirmed,  ///< The process does not answer. The lease lapses as soon as it runs.
  process_ended,
};

/// A lease at one moment.
struct Progress {
  trace::ReliefReported report{};  ///< The last one from while the lease was held.
  Cap cap{};
  std::optional<std::string> objection{};  ///< While there is one, the minimum is not raised.
  bool is_silent = false;                  ///< No report has come lately.
  std::optional<Ending> ending{};
};

}  // namespace poolwatch::dotnet::relief
