#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "log/log.hpp"

namespace poolwatch::serving {

/// Carries the wishes to stop and to reload, from signals or any thread, to the thread that is in run().
class Lifecycle {
 public:
  enum class Wish { stop, reload };

  explicit Lifecycle(Log& log);
  Lifecycle(const Lifecycle&) = delete;
  Lifecycle& operator=(const Lifecycle&) = delete;
  ~Lifecycle();

  /// Handles SIGTERM, SIGINT and SIGHUP on a thread of its own, until release_signals().
  void handle_signals();
  void release_signals();

  void wish(Wish wish);
  Wish wait();
  bool is_stopping() const { return is_stopping_; }

 private:
  class Signals;

  void on_signal(int number);

  Log& log_;
  bool was_signalled_to_stop_ = false;

  std::mutex mutex_;
  std::condition_variable wished_;
  std::atomic<bool> is_stopping_ = false;
  bool wants_reload_ = false;

  std::unique_ptr<Signals> signals_;  ///< Last, since its thread uses the rest.
};

}  // namespace poolwatch::serving
