#include "poolwatch/options.hpp"

namespace poolwatch {

std::string_view to_string(Policy policy) {
  switch (policy) {
    case Policy::adaptive: return "adaptive";
    case Policy::dotnet: return "dotnet";
    case Policy::dotnet_framework: return "dotnet-framework";
  }
  return "unknown";
}

std::string_view to_string(Reason reason) {
  switch (reason) {
    case Reason::warmup: return "warmup";
    case Reason::initializing: return "initializing";
    case Reason::climbing_move: return "climbing_move";
    case Reason::stabilizing: return "stabilizing";
    case Reason::starvation: return "starvation";
    case Reason::thread_timed_out: return "thread_timed_out";
    case Reason::cooperative_blocking: return "cooperative_blocking";
    case Reason::workers_blocked: return "workers_blocked";
    case Reason::workers_resumed: return "workers_resumed";
    case Reason::limits_changed: return "limits_changed";
  }
  return "unknown";
}

}  // namespace poolwatch
