#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>

#include "http/listener.hpp"
#include "work/memory_return.hpp"
#include "work/pool_bridge.hpp"

namespace poolwatch::serving {

/// The port of the user's routes: a listener, and the I/O threads that it feeds.
class WorkPort {
 public:
  /// Listens. Throws std::system_error.
  WorkPort(const Address& address, int io_threads, Routes& routes, DescriptorReserve& reserve, Log& log);
  WorkPort(const WorkPort&) = delete;
  WorkPort& operator=(const WorkPort&) = delete;
  ~WorkPort() { stop(); }

  void start();
  /// Stops accepting, and waits until every connection has had its answer. False if the deadline came first.
  bool drain(Clock::time_point deadline);
  /// After a drain that failed: answers the requests that are left as if their deadlines had passed.
  void give_up();
  /// Ends the threads.
  void stop();

  // For any thread.

  const Listener& listener() const { return *listener_; }
  void set_limits(const ServerLimits& limits);
  void set_tls(TlsContext context) { port_.set_tls(std::move(context)); }
  void set_access_log(bool is_on);
  HttpStats stats() const;
  /// The requests that wait for their answer, by lane name.
  std::map<std::string, std::int64_t> unanswered() const;

 private:
  Routes& routes_;
  Port port_;
  std::list<PoolBridge> bridges_;
  std::optional<Listener> listener_;
  std::optional<MemoryReturn> memory_return_;
};

}  // namespace poolwatch::serving
