#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "poolwatch/thread_pool.hpp"
#include "sampling/http_stats.hpp"

namespace poolwatch::exporters {

struct Snapshot;
struct Timeline;

/// A line for the log: the verdict changed, or the process stood still.
struct Notice {
  bool is_warning = false;
  std::string message{};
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
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// The pool and the server as they are now, with the verdict and the rates of the last sample.
  Snapshot snapshot() const;
  Timeline timeline() const;

 private:
  class Sampler;
  std::unique_ptr<Sampler> sampler_;
};

}  // namespace poolwatch::exporters
