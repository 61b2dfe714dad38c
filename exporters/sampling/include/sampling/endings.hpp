#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "model/ending.hpp"

namespace poolwatch::sampling {

/// The sources that ended lately, each with the timeline that its sampler had. It holds plain data only, so
/// an ended source costs no thread or descriptor. Any thread may call any member.
class Endings {
 public:
  using Clock = std::chrono::steady_clock;

  /// With more, the oldest that was not in trouble goes first, so that a rollout cannot push out a crash.
  static constexpr std::size_t most = 20;
  static constexpr std::size_t most_episodes_each = 5;
  static constexpr std::chrono::minutes kept_for{5};
  static constexpr std::chrono::hours kept_in_trouble_for{1};
  static constexpr std::chrono::minutes exported_for{5};

  explicit Endings(std::function<Clock::time_point()> now = Clock::now) : now_(std::move(now)) {}

  void add(Ending ending, Timeline timeline);
  /// Another process is watched under this name. Of its ends, only those in trouble stay.
  void note_successor(std::string_view name);

  /// Newest first.
  std::vector<Ending> list();
  /// Those in trouble of the last minutes, newest first.
  std::vector<Ending> exported();
  /// How many have ever been added.
  std::uint64_t total() const;

  /// Of the newest under this name, with its timeline.
  std::optional<std::pair<SourceInfo, Timeline>> find(std::string_view name);
  /// `timeline`, after what the ended sources of this name have from before it.
  Timeline extended(std::string_view name, Timeline timeline);
  /// The highest that is kept under this name, or 0.
  std::uint64_t last_episode_id(std::string_view name);

 private:
  struct Entry {
    Ending ending;
    Timeline timeline;
    Clock::time_point added;

    bool has_name(std::string_view name) const;
  };

  /// Takes the lock, and drops what has grown too old.
  std::unique_lock<std::mutex> lock_current();

  const std::function<Clock::time_point()> now_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  ///< Newest first.
  std::uint64_t total_ = 0;
};

}  // namespace poolwatch::sampling
