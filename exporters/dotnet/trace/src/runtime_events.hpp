#pragma once

#include <optional>
#include <unordered_map>

#include "nettrace.hpp"
#include "trace/events.hpp"

/// The events of the runtime itself. They do not describe their fields, and later versions append more.
/// https://github.com/dotnet/runtime/blob/main/src/coreclr/vm/ClrEtwAll.man
namespace poolwatch::dotnet::trace {

class RuntimeEvents {
 public:
  std::optional<Happening> decode(const Record& record);

 private:
  struct Pause {
    Instant began{};
    bool is_for_gc = false;
  };

  std::optional<Happening> begin_pause(const Record& record);
  std::optional<Happening> end_pause(const Record& record);

  /// By the thread that asked for it. Only the beginning of a pause tells its reason.
  std::unordered_map<ThreadId, Pause> pauses_;
};

/// The list of all code, which the runtime writes when a session ends.
std::optional<Happening> decode_rundown(const Record& record);

}  // namespace poolwatch::dotnet::trace
