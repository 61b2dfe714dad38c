#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.hpp"

/// Where workers are, and what they wait for. An empty string is unknown.
namespace poolwatch {
inline namespace model {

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

/// Waits that need other advice than the rest of their kind.
enum class WaitDetail : std::uint8_t {
  native_call,
  standard_output,
  connection_pool,  ///< For a free connection of a database driver.
  parallel_loop,    ///< In or for the body of a loop that spreads over many workers.
};

/// The enumerator's name.
std::string_view to_string(WaitKind kind);
std::string_view to_string(WaitDetail detail);

/// The thread that holds a lock.
struct HolderThread {
  std::uint64_t id = 0;  ///< The kernel's, in the pid namespace of its process.
  bool is_dedicated = false;
  std::optional<WaitKind> waits_for{};  ///< Absent while it runs.
  /// It is concluded from where the threads are, and the runtime has not confirmed it.
  bool is_probable = false;

  friend bool operator==(const HolderThread&, const HolderThread&) = default;
};

struct WaitsFor {
  std::optional<WaitKind> kind{};
  std::string name{};  ///< Of a named resource, or a file's path.
  /// "HOST:PORT" at the other end of the socket. For a lock or a permit, of the one that its holder waits on.
  std::string peer{};
  std::optional<Place> holder{};
  std::optional<HolderThread> holder_thread{};
  std::optional<WaitDetail> detail{};
  /// The frame of a library that blocks, where the user's own line only calls that library.
  std::optional<Site> library_call{};

  friend bool operator==(const WaitsFor&, const WaitsFor&) = default;
};

/// A line of the user's that called a site, and how many threads came that way.
struct Caller {
  Site site{};
  int count = 0;
};

/// One whole stack, and how many threads have it.
struct CallPath {
  std::vector<Site> frames{};  ///< Innermost first.
  int count = 0;
};

/// Whether anybody waits for what a thread does.
enum class Work : std::uint8_t {
  awaited,     ///< A request, or other work that should end.
  background,  ///< Nothing shows that anybody waits for it.
  listener,    ///< A loop that waits for its own input, and keeps its thread by design.
};

/// The enumerator's name.
std::string_view to_string(Work work);

/// Threads of one lane that are at the same site and wait for the same thing.
struct StackGroup {
  int count = 0;
  std::string lane{};  ///< For .NET, which has no lanes, the route's template if its handler has no frame.
  std::optional<Site> site{};  ///< The innermost frame of the user's own code.
  /// Absent for workers that run or are idle.
  std::optional<WaitsFor> waits_for{};
  std::vector<Site> frames{};  ///< Of one of them, innermost first.
  /// Whether they queue for one lock, semaphore or condition variable, so that more workers would queue too.
  bool is_convoy = false;
  /// The longest that one of them is known to have been in this one wait.
  Duration blocked_for{};
  std::vector<Caller> callers{};  ///< Most first.
  Work work = Work::awaited;
  bool is_dedicated = false;      ///< They are not the pool's workers.
  std::vector<CallPath> paths{};  ///< Only of blocked workers.
};

/// One capture of a source's threads.
struct Stacks {
  std::vector<StackGroup> groups{};  ///< Workers before dedicated threads, and then largest first.
  /// Cycles of locks. Each member waits for a lock that the next one holds.
  std::vector<std::vector<Place>> deadlocks{};
  Time taken{};
};

}  // namespace model
}  // namespace poolwatch
