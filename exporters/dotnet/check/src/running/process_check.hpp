#pragma once

#include <functional>
#include <stop_token>

#include "check/run.hpp"
#include "live/process.hpp"

namespace poolwatch::dotnet::check {

enum class Since : std::uint8_t {
  its_start,  ///< The command started it, so it may be made to list its code when it ends.
  now,        ///< It is somebody's running service.
};

/// Watches one process until it ends or `stop` is requested. `on_watching` is called once nothing more can be
/// missed, or it is clear that the process cannot be watched. Whatever goes wrong becomes a gap.
Outcome check_process(const live::Process& process, Since since, const LibraryCode& library_code,
                      const std::stop_token& stop, const std::function<void()>& on_watching);

}  // namespace poolwatch::dotnet::check
