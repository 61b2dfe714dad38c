#pragma once

#include <functional>
#include <optional>
#include <thread>
#include <unordered_set>
#include <vector>

#include "http/port.hpp"
#include "http/request_sink.hpp"
#include "http/response_writer.hpp"
#include "http/socket.hpp"
#include "log/log.hpp"
#include "poolwatch/port_limits.hpp"

namespace poolwatch::serving {

/// One thread that runs socket and timer events, and the connections that live on it. A connection never
/// changes threads, so it needs no lock. No exception ends the thread.
class IoThread {
 public:
  IoThread(Port& port, Log& log) : port_(port), log_(log) {}
  IoThread(const IoThread&) = delete;
  IoThread& operator=(const IoThread&) = delete;
  ~IoThread() { stop(); }

  // For the owner.

  /// Before the start. `repair` runs after each event that threw, to renew a wait which that may have lost.
  void on_failed_event(std::function<void()> repair) { repairs_.push_back(std::move(repair)); }
  void start(const char* name, RequestSink& sink);
  /// Returns when the thread has ended. Events that are pending never run.
  void stop();

  // For any thread.

  boost::asio::io_context& context() { return context_; }
  /// Takes on a socket that was opened on context(), and releases its admission whatever happens.
  void adopt(Socket socket, Port::Admission admission);
  void set_limits(const PortLimits& limits);
  /// Ends each connection after its next answer. From now on, a client that is slow has only `patience`.
  void drain(Clock::duration patience);
  /// Treats every connection as if its time had run out.
  void expire_all();

  // For this thread.

  /// Closes the connection that has been idle longest. If none is idle, it closes the oldest of those with
  /// the commonest activity, so that a flood of slow clients or slow requests displaces its own connections.
  void evict_one();

 private:
  friend Connection;

  void run();
  void prepare_for_more_sockets();
  /// Logs the exception that is being handled, unless another was logged a moment ago.
  void report_exception() noexcept;
  void post_to_each(std::function<void(Connection&)> action);

  Port& port_;
  Log& log_;
  RequestSink* sink_ = nullptr;
  PortLimits limits_;
  std::optional<Clock::duration> drain_patience_;
  std::vector<std::function<void()>> repairs_;
  Clock::time_point quiet_until_;
  ResponseWriter writer_;
  std::unordered_set<Connection*> connections_;
  std::size_t sockets_prepared_for_ = 256;  ///< So few pin too little memory to matter.
  boost::asio::io_context context_{1};
  std::thread thread_;
};

}  // namespace poolwatch::serving
