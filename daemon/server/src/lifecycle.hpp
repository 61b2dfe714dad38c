#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "log/log.hpp"

namespace poolwatch::serving {

/// Carries the wishes to stop and to reload, from signals or any thread, to the thread that is in run().
class Lifecycle {
 public:
  enum class Wish { stop, reload };

  explicit Lifecycle(Log& log) : log_(log) {}

  /// Handles SIGTERM, SIGINT and SIGHUP on that context's thread, until release_signals().
  void handle_signals(boost::asio::io_context& context);
  /// While the context is not running.
  void release_signals() { signals_.reset(); }

  void wish(Wish wish);
  Wish wait();
  const std::atomic<bool>& is_stopping() const { return is_stopping_; }

 private:
  void wait_for_signal();
  void on_signal(int number);

  Log& log_;
  std::optional<boost::asio::signal_set> signals_;
  bool was_signalled_to_stop_ = false;

  std::mutex mutex_;
  std::condition_variable wished_;
  std::atomic<bool> is_stopping_ = false;
  bool wants_reload_ = false;
};

}  // namespace poolwatch::serving
