#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "admin/relief_control.hpp"
#include "http/message.hpp"
#include "http/side_port.hpp"
#include "log/log.hpp"
#include "sampling/watchlist.hpp"
#include "side_thread.hpp"

namespace poolwatch::serving {

/// PUT and DELETE /api/relief, as docs/relief.md gives them. For the admin port's thread. Members throw
/// HttpError.
class ReliefRoute {
 public:
  ReliefRoute(sampling::Watchlist& sources, ReliefControl control, Log& log)
      : sources_(sources), control_(std::move(control)), log_(log) {}

  void start(const Message& request, const SidePort::Reply& reply);
  void end(const Message& request, const SidePort::Reply& reply);

 private:
  /// Returns the relief that is then under way.
  using Action = std::function<std::optional<Relief>(const Snapshot&)>;

  void require_permission() const;
  void carry_out(const Message& request, const SidePort::Reply& reply, Action action);

  sampling::Watchlist& sources_;
  const ReliefControl control_;
  Log& log_;
  std::optional<SideThread> thread_;  ///< Started by the first request.
};

}  // namespace poolwatch::serving
