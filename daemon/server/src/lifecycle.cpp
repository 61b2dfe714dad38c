#include "server/lifecycle.hpp"

#include <pthread.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

namespace poolwatch::serving {

class Lifecycle::Signals {
 public:
  explicit Signals(Lifecycle& lifecycle) {
    wait_for_signal(lifecycle);
    thread_ = std::jthread([this] {
      pthread_setname_np(pthread_self(), "pw-signals");
      context_.run();
    });
  }
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() { context_.stop(); }

 private:
  void wait_for_signal(Lifecycle& lifecycle) {
    signals_.async_wait([this, &lifecycle](boost::system::error_code cancelled, int number) {
      if (cancelled) return;
      wait_for_signal(lifecycle);
      lifecycle.on_signal(number);
    });
  }

  boost::asio::io_context context_{1};
  boost::asio::signal_set signals_{context_, SIGTERM, SIGINT, SIGHUP};
  std::jthread thread_;
};

Lifecycle::Lifecycle(Log& log) : log_(log) {}
Lifecycle::~Lifecycle() = default;

void Lifecycle::handle_signals() { signals_ = std::make_unique<Signals>(*this); }
void Lifecycle::release_signals() { signals_.reset(); }

void Lifecycle::on_signal(int number) {
  if (number == SIGHUP) return wish(Wish::reload);
  if (!std::exchange(was_signalled_to_stop_, true)) return wish(Wish::stop);
  log_.write(LogLevel::warn, "a second signal: exiting without waiting");
  log_.flush();
  std::_Exit(128 + number);  // As a shell reports a process that the signal ended.
}

void Lifecycle::wish(Wish wish) {
  const std::lock_guard lock(mutex_);
  if (wish == Wish::stop) {
    is_stopping_ = true;
  } else {
    wants_reload_ = true;
  }
  wished_.notify_all();
}

Lifecycle::Wish Lifecycle::wait() {
  std::unique_lock lock(mutex_);
  wished_.wait(lock, [this] { return is_stopping_ || std::exchange(wants_reload_, false); });
  return is_stopping_ ? Wish::stop : Wish::reload;
}

}  // namespace poolwatch::serving
