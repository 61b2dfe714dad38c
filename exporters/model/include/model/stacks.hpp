#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.hpp"

/// Where workers are, and what they wait for. An empty string is unknown.
namespace poolwatch::inline model {

/// A frame of a stack.
struct Site {
  std::string function{};  ///< With no symbol, the module and an offset.
  std::string file{};      ///< Without its folder. Empty, and the line 0, with no debug information.
  int line = 0;

  friend auto operator<=>(const Site&, const Site&) = default;
};

/// One piece of work: its lane, and where in the user's code it is.
struct Place {
  std::string lane{};
  std::optional<Site> site{};

  friend bool operator==(const Place&, const Place&) = default;
};

enum class WaitKind : std::uint8_t { sleep, lock, task, permit, socket, file, other };

/// The enumerator's name.
std::string_view to_string(WaitKind kind);

struct WaitsFor {
  std::optional<WaitKind> kind{};
  std::string name{};  ///< Of a named resource, or a file's path.
  /// "HOST:PORT" at the other end of the socket. For a lock or a permit, of the one that its holder waits on.
  std::string peer{};
  std::optional<Place> holder{};

  friend bool operator==(const WaitsFor&, const WaitsFor&) = default;
};

/// Workers of one lane that are at the same site and wait for the same thing.
struct StackGroup {
  int count = 0;
  std::string lane{};          ///< For .NET, which has no lanes, the request's path if there is no site.
  std::optional<Site> site{};  ///< The innermost frame of the user's own code.
  /// Absent for workers that run or are idle.
  std::optional<WaitsFor> waits_for{};
  std::vector<Site> frames{};  ///< Of one of them, innermost first.
  /// Whether they queue for one lock, semaphore or condition variable, so that more workers would queue too.
  bool is_convoy = false;
  /// The longest that one of them is known to have been in this one wait.
  Duration blocked_for{};
};

/// One capture of a source's workers.
struct Stacks {
  std::vector<StackGroup> groups{};  ///< Largest first.
  /// Cycles of locks. Each member waits for a lock that the next one holds.
  std::vector<std::vector<Place>> deadlocks{};
};

}  // namespace poolwatch::inline model
