#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "poolwatch/detail/workers.hpp"
#include "poolwatch/options.hpp"

namespace poolwatch {
class ThreadPool;
}

/// A pool as the exporters and the config see it.
namespace poolwatch::detail {

/// A thread that is asleep inside an item.
struct BlockedWorker {
  pid_t tid = 0;
  std::string lane{};
  std::uint64_t item = 0;  ///< Differs for each item that the thread runs.
};

/// A reference to a pool that is cleared when the pool ends, so that whoever watches it may outlive it.
class PoolLink {
 public:
  explicit PoolLink(ThreadPool& pool) : pool_(&pool) {}

  /// Calls `use` with the pool, which cannot end meanwhile. Nothing if it has ended.
  template <class Use>
  auto with_pool(Use use) const {
    const std::shared_lock lock(mutex_);
    return pool_ ? std::optional(use(*pool_)) : std::nullopt;
  }

  /// Waits for the calls that are under way.
  void disconnect() {
    const std::lock_guard lock(mutex_);
    pool_ = nullptr;
  }

 private:
  mutable std::shared_mutex mutex_;
  ThreadPool* pool_;
};

struct Watching {
  static std::shared_ptr<const PoolLink> link(const ThreadPool& pool);
  static std::unique_ptr<Workers> workers(const ThreadPool& pool);
  static std::vector<BlockedWorker> blocked_workers(const ThreadPool& pool);
};

/// The options with this machine's numbers in place of each 0. Throws std::invalid_argument, as a pool would.
Options resolved(Options options);

}  // namespace poolwatch::detail
