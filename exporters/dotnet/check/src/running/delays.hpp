#pragma once

#include <filesystem>
#include <map>

#include "trace/events.hpp"

namespace poolwatch::dotnet::check {

/// Reads, again and again, how long the threads of one process have waited for a processor.
class DelayReader {
 public:
  explicit DelayReader(int pid);

  trace::DelaysRead read();

 private:
  std::filesystem::path tasks_;
  std::map<int, trace::ThreadId> ids_;  ///< What the events call each task. It differs in a pid namespace.
};

}  // namespace poolwatch::dotnet::check
