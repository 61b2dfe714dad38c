#include "http/io_thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "http/connection.hpp"

namespace poolwatch::serving {

void IoThread::start(const char* name, RequestSink& sink) {
  sink_ = &sink;
  thread_ = std::thread([this, name] {
    pthread_setname_np(pthread_self(), name);
    run();
  });
}

void IoThread::run() {
  const auto work = boost::asio::make_work_guard(context_);
  for (bool has_failed = false; !context_.stopped(); has_failed = true) {
    try {
      if (has_failed) std::ranges::for_each(repairs_, [](const auto& repair) { repair(); });
      context_.run();
    } catch (...) {
      report_exception();
    }
  }
}

void IoThread::report_exception() noexcept {
  if (Clock::now() < quiet_until_) return;
  quiet_until_ = Clock::now() + std::chrono::seconds(1);
  try {
    throw;
  } catch (const std::exception& error) {
    log_.write(LogLevel::error, "an event on an I/O thread failed", {{"error", error.what()}});
  } catch (...) {
    log_.write(LogLevel::error, "an event on an I/O thread failed");
  }
}

void IoThread::stop() {
  context_.stop();
  if (thread_.joinable()) thread_.join();
}

void IoThread::adopt(Socket socket, Port::Admission admission) {
  // If memory runs out before the connection exists, nobody else would.
  const auto release = [admission](Port* port) { port->release(admission); };
  std::unique_ptr<Port, decltype(release)> place(&port_, release);
  boost::asio::dispatch(
      context_, [this, socket = std::move(socket), admission, place = std::move(place)]() mutable {
        const auto connection = std::make_shared<Connection>(*this, std::move(socket), admission);
        std::ignore = place.release();
        connection->start();
        if (connections_.size() >= sockets_prepared_for_) prepare_for_more_sockets();
      });
}

// Asio makes a small record for each socket, which it reuses and never frees. Made one by one, the records
// lie between the connections, and keep every page of a peak resident for good. So we have them made side by
// side.
void IoThread::prepare_for_more_sockets() {
  constexpr std::size_t at_once = 64;
  sockets_prepared_for_ += at_once;
  std::vector<Socket> sockets;
  sockets.reserve(at_once);
  while (sockets.size() < at_once) {
    if (open_socket(sockets.emplace_back(context_), boost::asio::ip::tcp::v4())) return;
  }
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
  if (connections_.empty()) return;
  std::map<Connection::Activity, std::vector<Connection*>> groups;
  const Clock::time_point now = Clock::now();
  for (Connection* connection : connections_) groups[connection->activity(now)].push_back(connection);

  auto chosen = groups.find(Connection::Activity::idle);
  if (chosen == groups.end()) {
    chosen = std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
  }
  std::ranges::min(chosen->second, {}, &Connection::deadline)->close();
}

void IoThread::post_to_each(std::function<void(Connection&)> action) {
  boost::asio::post(context_, [this, action = std::move(action)] {
    // A copy, since a connection that closes leaves the set.
    for (Connection* connection : std::vector(connections_.begin(), connections_.end())) action(*connection);
  });
}

}  // namespace poolwatch::serving
