#pragma once

#include "http/message.hpp"
#include "http/port.hpp"

namespace poolwatch::serving {

class Connection;

/// The status under which a request whose client has gone is counted, as in nginx and ASP.NET Core.
inline constexpr int client_gone_status = 499;

/// What an I/O thread's connections bring their requests to. Called on that thread only.
class RequestSink {
 public:
  /// Must call the connection's respond() or wait_for().
  virtual void serve(Connection& connection, Message message) = 0;
  /// A request that will not be served: the connection answered it with `status`, or its client left halfway.
  virtual void on_unreadable(const Message& /*so_far*/, int /*status*/, Clock::duration /*spent*/) noexcept {}

 protected:
  ~RequestSink() = default;
};

/// An answer that a connection waits for. Called on the connection's thread, and not after respond().
class PendingAnswer {
 public:
  /// Must call the connection's respond().
  virtual void on_deadline() = 0;
  virtual void on_client_gone() noexcept = 0;

 protected:
  ~PendingAnswer() = default;
};

}  // namespace poolwatch::serving
