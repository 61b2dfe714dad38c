#pragma once

#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <optional>
#include <thread>
#include <unordered_set>

#include "http/port.hpp"
#include "http/request_sink.hpp"
#include "http/response_writer.hpp"
#include "log/log.hpp"
#include "poolwatch/port_limits.hpp"

namespace poolwatch::serving {

// Asio's default, type-erased executor would be copied and queried in every operation.
using IoExecutor = boost::asio::io_context::executor_type;
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, IoExecutor>;
using Timer = boost::asio::basic_waitable_timer<Clock, boost::asio::wait_traits<Clock>, IoExecutor>;

/// One thread that runs socket and timer events, and the connections that live on it. A connection never
/// changes threads, so it needs no lock.
class IoThread {
 public:
  IoThread(Port& port, Log& log) : port_(port), log_(log) {}
  IoThread(const IoThread&) = delete;
  IoThread& operator=(const IoThread&) = delete;
  ~IoThread() { stop(); }

  // For the owner.

  void start(const char* name, RequestSink& sink);
  /// Returns when the thread has ended. Events that are pending never run.
  void stop();

  // For any thread.

  boost::asio::io_context& context() { return context_; }
  /// Takes on a socket that was opened on context().
  void adopt(Socket socket, Port::Admission admission);
  void set_limits(const PortLimits& limits);
  /// Ends each connection after its next answer. From now on, a client that is slow has only `patience`.
  void drain(Clock::duration patience);
  /// Treats every connection as if its time had run out.
  void expire_all();

  // For this thread.

  /// Closes the connection that will be missed least.
  void evict_one();

 private:
  friend Connection;

  void post_to_each(std::function<void(Connection&)> action);

  Port& port_;
  Log& log_;
  RequestSink* sink_ = nullptr;
  PortLimits limits_;
  std::optional<Clock::duration> drain_patience_;
  ResponseWriter writer_;
  std::unordered_set<Connection*> connections_;
  boost::asio::io_context context_{1};
  std::thread thread_;
};

}  // namespace poolwatch::serving
