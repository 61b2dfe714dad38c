#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.hpp"

/// When to relieve a pool, and how far. No clock, thread or system call inside.
namespace poolwatch::dotnet::relief {

/// How many more threads one of a process's limits allows.
struct Room {
  std::int64_t threads = 0;
  std::string limit{};  ///< For a sentence, as "its pids.max".
};

struct Rooms {
  std::vector<Room> known{};
  bool has_hidden_limits = false;  ///< Its cgroup cannot be read.
};

/// The highest minimum that relief may set.
struct Cap {
  int threads = 0;
  std::string limit{};  ///< The limit of the process that keeps it below what was asked for, if one does.
};

inline constexpr int usual_cap = 5000;
/// Half of the lowest pids.max that container platforms set by default.
inline constexpr int cap_for_hidden_limits = 500;

/// A process that cannot start a worker aborts, and its pool grows past the minimum by itself. So the cap is
/// half of all the workers that the tightest limit allows. That does not creep up as `workers` grows.
Cap choose_cap(const Rooms& rooms, int workers, int pool_maximum, std::optional<int> asked);

/// Why more threads would not help, as "its workers queue for a lock in Pay (Pay.cs:12)". Nothing if they
/// may.
std::optional<std::string> find_objection(const Stacks& stacks);
/// By its latest stacks, or else by its diagnosis.
std::optional<std::string> find_objection(const Snapshot& snapshot);

/// Whether `--relief auto` begins now.
bool calls_for_relief(const Snapshot& snapshot);

/// Tells when `--relief auto` ends.
class NeedTracker {
 public:
  /// A burst that returns sooner than this finds relief still in place.
  static constexpr std::chrono::seconds calm_before_end{20};

  /// `now` is on any steady clock, and `busy` is the true number of busy workers.
  bool is_still_needed(Duration now, const Snapshot& snapshot, int busy, int original_minimum);

 private:
  std::optional<Duration> last_needed_;
  int listeners_ = 0;  ///< In the last stacks. They hold their workers with or without relief.
};

}  // namespace poolwatch::dotnet::relief
