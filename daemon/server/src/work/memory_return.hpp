#pragma once

#include "http/port.hpp"
#include "http/socket.hpp"

namespace poolwatch::serving {

/// Gives free memory back to the system. By itself glibc returns only the end of each heap, so one small
/// block that outlives a peak keeps all of the peak resident. For one I/O thread.
class MemoryReturn {
 public:
  MemoryReturn(boost::asio::io_context& context, const Port& port) : port_(port), timer_(context) {}

  /// Calling it again does no harm.
  void start();

 private:
  void look();

  const Port& port_;
  Timer timer_;
  int peak_connections_ = 0;
  int trims_owed_ = 0;
  Clock::time_point next_routine_trim_ = Clock::now();
};

}  // namespace poolwatch::serving
