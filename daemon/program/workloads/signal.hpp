#pragma once

#include <future>

#include "config/service.hpp"
#include "poolwatch/asio.hpp"

#include <boost/asio/use_awaitable.hpp>

namespace poolwatch::program {

/// Something that happens once, and that a step can wait for in any of the three styles.
class Signal {
 public:
  /// From any thread; only the first call counts. The caller must keep the signal alive until it returns.
  void set() {
    const bool is_first = known_to_pool_.set_value();
    if (is_first) hidden_from_pool_.set_value();
  }

  boost::asio::awaitable<void> wait(config::WaitStyle style) {
    const Task<> task = known_to_pool_.task();
    switch (style) {
      case config::WaitStyle::await: co_await async_get(task, boost::asio::use_awaitable); break;
      case config::WaitStyle::declared: task.wait(); break;
      case config::WaitStyle::hidden: hidden_future_.wait(); break;
    }
  }

 private:
  Promise<> known_to_pool_;
  std::promise<void> hidden_from_pool_;
  std::future<void> hidden_future_ = hidden_from_pool_.get_future();
};

}  // namespace poolwatch::program
