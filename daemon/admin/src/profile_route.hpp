#pragma once

#include "http/side_port.hpp"
#include "sampling/watchlist.hpp"
#include "side_thread.hpp"

namespace poolwatch::serving {

/// GET /debug/pprof/block: blocked time by stack, of the chosen source or else of all.
class ProfileRoute {
 public:
  explicit ProfileRoute(sampling::Watchlist& sources) : sources_(sources) {}

  /// Throws HttpError.
  void answer(const Message& request, const SidePort::Reply& reply);

 private:
  sampling::Watchlist& sources_;
  SideThread writer_{"pw-profile"};
};

}  // namespace poolwatch::serving
