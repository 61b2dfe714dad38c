#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "diagnosis/http_stats.hpp"
#include "diagnosis/tracker.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch::exporters {

/// The pool and the server as they are now, with what the samples say of them.
struct Snapshot {
  Stats pool{};
  std::optional<HttpStats> http{};
  Findings findings{};
};

struct RecorderOptions {
  /// Called from the recorder's thread once a second, and from whoever asks for a snapshot.
  std::function<HttpStats()> read_http{};
  /// Called from the recorder's thread, with no lock held.
  std::function<void(const Notice&)> on_notice{};
  /// By lane name, what to show in place of the line of C++ that made the lane, such as "shop.toml:12".
  std::map<std::string, std::string> lane_origins{};
  /// Work waits when the oldest queued item is older than this.
  std::chrono::milliseconds wait_threshold{100};
};

/// Samples one pool on a thread of its own, from construction to destruction, and keeps the verdict, the
/// history and the episodes. Any thread may read them, and reading changes nothing. The pool must outlive it.
class Recorder {
 public:
  explicit Recorder(const ThreadPool& pool, RecorderOptions options = {});

  Snapshot snapshot() const;
  Timeline timeline() const;

 private:
  Stats read_pool() const;
  Sample take_sample();
  void run(const std::stop_token& stop);

  const ThreadPool& pool_;
  const RecorderOptions options_;

  // Only for the thread that samples.
  Duration clock_offset_ = Duration::min();
  Time requests_read_{};
  RequestDurations requests_{};

  mutable std::mutex mutex_;
  Tracker tracker_;
  std::jthread thread_;
};

}  // namespace poolwatch::exporters
