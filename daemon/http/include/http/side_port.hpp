#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "http/descriptors.hpp"
#include "http/message.hpp"
#include "http/tls.hpp"
#include "log/log.hpp"
#include "poolwatch/port_limits.hpp"
#include "poolwatch/response.hpp"

namespace poolwatch::serving {

/// A port with one thread of its own and no pool, which answers whatever happens to the rest of the process.
/// A new client displaces an old one at the limit, and may spend the reserve of descriptors. Answers are
/// gzipped on request.
class SidePort {
 public:
  /// To be called once, from any thread, at any time: it does nothing once the client or the port has gone.
  using Reply = std::function<void(Response)>;
  /// Runs on the port's thread, so it must hand slow work to another.
  using Handler = std::function<void(Message, Reply)>;
  /// Runs a function on the port's thread. From any thread, at any time: it does nothing once the port has
  /// gone.
  using Post = std::function<void(std::function<void()>)>;

  /// Listens. Throws std::invalid_argument for a malformed address, and std::system_error.
  SidePort(std::string_view address, DescriptorReserve& reserve, Log& log);
  SidePort(const SidePort&) = delete;
  SidePort& operator=(const SidePort&) = delete;
  /// Ends the thread, so the handler is not called afterwards.
  ~SidePort();

  /// Before the start. Messages then have their `client_user`.
  void identify_users();
  void start(const char* thread_name, Handler handler);

  // For any thread.

  void set_limits(const PortLimits& limits);
  void set_tls(TlsContext context);
  Post post_to_thread() const;
  std::uint16_t port_number() const;
  std::string url() const;
  bool is_loopback() const;
  std::uint64_t accept_failures() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace poolwatch::serving
