#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "dotnet/process.hpp"
#include "model/observation.hpp"
#include "process/workers.hpp"
#include "stacks/budget.hpp"
#include "stacks/grouping.hpp"
#include "stacks/request_log.hpp"
#include "stacks/round.hpp"
#include "trace/symbols.hpp"

namespace poolwatch::dotnet {

struct Capture {
  Clock::time_point time{};
  Stacks stacks{};
  WorkerStates busy{};
  int idle = 0;
};

/// Takes the stacks of one process's workers, at a cost to it that is bounded. For one thread at a time.
class Capturer {
 public:
  explicit Capturer(Process process) : process_(std::move(process)) {}

  /// Nothing if it is too early for another. `known` says since when each worker has not run. Throws
  /// AttachError or FormatError.
  std::optional<Capture> capture(const WorkerThreads& known);

 private:
  std::optional<Capture> sample(const WorkerThreads& known, const RequestLog* requests);
  Round take_round();
  bool learn_addresses(const Round& round, const WorkerThreads& workers);

  const Process process_;
  Clock::time_point next_capture_{};
  /// 0.33% of the time, and under 0.5% of any minute. The credit is for the first captures of an incident.
  Budget pauses_{300, std::chrono::milliseconds(40)};
  /// 2% of one of its processors. In the first seconds of an incident the hot methods are compiled again and
  /// again, and each time needs a rundown.
  Budget rundowns_{50, std::chrono::seconds(1)};
  /// Tracing requests slows a busy server by a seventh, so it is done for a tenth of the time at most.
  Budget request_tracing_{10, std::chrono::seconds(3)};

  std::optional<Symbols> symbols_;
  std::unordered_set<std::uint64_t> stubs_;   ///< Addresses that were missing from a later rundown too.
  std::map<std::string, std::string> paths_;  ///< By WorkerStack::inlined_handler.
  bool lacks_a_path_ = false;
};

}  // namespace poolwatch::dotnet
