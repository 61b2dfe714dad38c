#include "lifecycle.hpp"

#include <csignal>
#include <cstdlib>
#include <utility>

namespace poolwatch::serving {

void Lifecycle::handle_signals(boost::asio::io_context& context) {
  signals_.emplace(context, SIGTERM, SIGINT, SIGHUP);
  wait_for_signal();
}

void Lifecycle::wait_for_signal() {
  signals_->async_wait([this](boost::system::error_code cancelled, int number) {
    if (cancelled) return;
    on_signal(number);
    wait_for_signal();
  });
}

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
