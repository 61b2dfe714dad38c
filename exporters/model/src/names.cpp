#include <array>

#include "model/changes.hpp"
#include "model/relief.hpp"
#include "model/source_info.hpp"
#include "model/verdict.hpp"

namespace poolwatch {
inline namespace model {

std::string_view to_string(ChangeKind kind) {
  constexpr std::array names{"start", "stop", "limits", "relief"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(ReliefMode mode) {
  constexpr std::array names{"never", "on-request", "auto"};
  return names.at(static_cast<std::size_t>(mode));
}

std::string_view to_string(WaitKind kind) {
  constexpr std::array names{"sleep", "lock", "task", "permit", "socket", "file", "other"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(WaitDetail detail) {
  constexpr std::array names{"native_call", "standard_output", "connection_pool", "parallel_loop"};
  return names.at(static_cast<std::size_t>(detail));
}

std::string_view to_string(Work work) {
  constexpr std::array names{"awaited", "background", "listener"};
  return names.at(static_cast<std::size_t>(work));
}

std::string_view to_string(SourceKind kind) {
  constexpr std::array names{"pool", "probe", "dotnet"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Verdict verdict) {
  constexpr ByVerdict<std::string_view> names{{"healthy", "compensating", "starved", "lane_limited",
                                               "at_max_threads", "cpu_saturated", "gc_paused", "stuck",
                                               "unknown"}};
  return names[verdict];
}

}  // namespace model
}  // namespace poolwatch
