#pragma once

#include <cstddef>
#include <cstdint>

#include "simulator/scenario.hpp"

namespace poolwatch::simulator {

/// Stands in front of the pool, as a server does: it may refuse requests, and hears what becomes of the rest.
/// Requests are numbered from 0, in order of arrival.
class Door {
 public:
  virtual ~Door() = default;

  virtual bool admits(std::uint64_t request, std::size_t route, Duration now) = 0;
  /// A worker has taken the request from the queue. If this is false, the request ends unrun.
  virtual bool lets_start(std::uint64_t request, Duration now) = 0;
  virtual void on_client_gone(std::uint64_t request, Duration now) = 0;
  /// An admitted request uses nothing any more. It is answered, unless it was not run or its client has gone.
  virtual void on_end(std::uint64_t request, Duration now) = 0;
};

}  // namespace poolwatch::simulator
