#include "http/io_thread.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <vector>

#include "http/connection.hpp"

namespace poolwatch::serving {

void IoThread::start(const char* name, RequestSink& sink) {
  sink_ = &sink;
  thread_ = std::thread([this, name] {
    pthread_setname_np(pthread_self(), name);
    const auto work = boost::asio::make_work_guard(context_);
    while (!context_.stopped()) {
      try {
        context_.run();
      } catch (const std::exception& error) {
        log_.write(LogLevel::error, fmt::format("an event on an I/O thread failed: {}", error.what()));
      }
    }
  });
}

void IoThread::stop() {
  context_.stop();
  if (thread_.joinable()) thread_.join();
}

void IoThread::adopt(Socket socket, Port::Admission admission) {
  boost::asio::dispatch(context_, [this, socket = std::move(socket), admission]() mutable {
    std::make_shared<Connection>(*this, std::move(socket), admission)->start();
  });
}

void IoThread::set_limits(const PortLimits& limits) {
  boost::asio::post(context_, [this, limits] { limits_ = limits; });
}

void IoThread::drain(Clock::duration patience) {
  boost::asio::post(context_, [this, patience] { drain_patience_ = patience; });
  post_to_each(&Connection::hurry);
}

void IoThread::expire_all() { post_to_each(&Connection::expire); }

void IoThread::evict_one() {
  const auto victim = std::ranges::min_element(connections_, {}, &Connection::worth);
  if (victim != connections_.end()) (*victim)->close();
}

void IoThread::post_to_each(std::function<void(Connection&)> action) {
  boost::asio::post(context_, [this, action = std::move(action)] {
    // A copy, since a connection that closes leaves the set.
    for (Connection* connection : std::vector(connections_.begin(), connections_.end())) action(*connection);
  });
}

}  // namespace poolwatch::serving
