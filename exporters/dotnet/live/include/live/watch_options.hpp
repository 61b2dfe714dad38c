#pragma once

#include <chrono>
#include <functional>

#include "model/library_code.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::live {

struct WatchOptions {
  Duration interval = std::chrono::seconds(1);  ///< Between readings of the counters.
  bool keeps_meters = false;  ///< Those of routes and queues, and not only at a sign of trouble.
  /// For a command that watches for a few seconds: it takes stacks and meters with no sign of trouble.
  bool is_one_look = false;
  LibraryCode library_code{};
  /// Gets each event that the analysis gets, for a recording that a test can replay. It must not wait.
  std::function<void(const trace::Event&)> on_event{};
};

}  // namespace poolwatch::dotnet::live
