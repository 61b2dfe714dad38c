#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "live/process.hpp"
#include "live/watch_options.hpp"
#include "model/source.hpp"

namespace poolwatch::dotnet::live {

/// With neither pids nor names: every process that can be attached to.
struct Selection {
  std::vector<int> pids{};
  std::vector<std::string> names{};
};

AttachError nothing_named(const std::string& name);

/// Keeps a source for each chosen process, as processes come and go. A source has its program's name, with
/// "-2", "-3" and so on for further instances. An instance that comes back gets the name that it had, and
/// otherwise a name passes to the next process of that program. Seen from its node, a pod's process has
/// "NAMESPACE/POD/CONTAINER/" before that name, so a name never passes to another pod. For one thread.
class Roster {
 public:
  static constexpr std::size_t most_sources = 256;

  struct Update {
    std::vector<std::shared_ptr<Source>> sources{};  ///< The new ones.
    std::vector<std::string> messages{};             ///< For the log.
  };

  /// `state_folder`, if there is one, keeps the names through a restart of ours. Throws AttachError if a pid
  /// is not that of a .NET process.
  Roster(const Selection& selection, WatchOptions options, const std::filesystem::path& state_folder = {});
  ~Roster();

  /// Call it about once a second. No process can hold it up for long. A source that it has ended throws
  /// SourceEnded, and its name is used again once it has done so, or all have let go of it.
  Update scan();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace poolwatch::dotnet::live
