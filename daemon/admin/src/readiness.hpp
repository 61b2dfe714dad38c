#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "http/side_port.hpp"
#include "side_thread.hpp"

namespace poolwatch::serving {

/// GET /readyz. The user's check runs on a thread of its own, since it may ask a database.
class Readiness {
 public:
  /// `is_ready` may be empty.
  explicit Readiness(std::function<bool()> is_ready);

  void answer(bool is_draining, const SidePort::Reply& reply);

 private:
  std::shared_ptr<const std::function<bool()>> is_ready_;
  std::optional<SideThread> thread_;
};

}  // namespace poolwatch::serving
