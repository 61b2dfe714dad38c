#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "identity/whereabouts.hpp"
#include "live/process.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::live {

/// A process, and what tells it from other instances of its program across restarts.
struct Instance {
  Process process{};
  /// Of its user, its unit or pod, its working folder and its command line. Those may hold secrets, so it is
  /// a hash.
  std::string fingerprint{};
  Whereabouts whereabouts{};  ///< Its identity has the version too.

  /// The name of its source, but for a number: "Shop", or on a node "NAMESPACE/POD/CONTAINER/Shop".
  std::string base_name() const;

  /// It may hang, as the process's mounts may.
  static Instance of(Process process);
};

/// Finds the .NET processes that are wanted, as they come. Looking at a process touches its memory and its
/// mounts, either of which may hang. So each is looked at on a thread of its own, which nobody waits for
/// long.
class Scout {
 public:
  struct Found {
    std::vector<Instance> instances{};  ///< In no order.
    std::vector<std::string> messages{};
  };

  /// With no names, every process that can be attached to is wanted.
  explicit Scout(std::vector<std::string> names) : names_(std::move(names)) {}

  Found scan(trace::Instant now, const std::set<int>& watched_pids);

 private:
  struct Finding {
    std::optional<Instance> wanted{};
    std::string why_unreachable{};  ///< Of a .NET process that would be wanted.
  };
  /// A process that was passed over may yet become a .NET process, by exec.
  struct Candidate {
    std::int64_t user = 0;
    std::future<Finding> finding{};  ///< While it is being looked at.
    trace::Instant due{};
    Duration gap{};
    bool is_reported = false;
  };

  static Finding inspect(int pid, const std::vector<std::string>& names);
  void begin_look(int pid, Candidate& candidate);
  static void end_look(Candidate& candidate, trace::Instant now, Found& found);

  const std::vector<std::string> names_;
  std::map<int, Candidate> candidates_;
};

}  // namespace poolwatch::dotnet::live
