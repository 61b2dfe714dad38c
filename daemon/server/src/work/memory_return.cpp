#include "work/memory_return.hpp"

#include <malloc.h>

#include <algorithm>

namespace poolwatch::serving {
namespace {

constexpr std::chrono::seconds time_between_looks{1};
/// Fewer connections than this hold under a megabyte.
constexpr int smallest_peak = 256;
/// Handlers and their workers outlive the connections by a moment.
constexpr int trims_after_a_peak = 3;
/// Under a steady load, heaps creep as threads come and go.
constexpr std::chrono::seconds time_between_routine_trims{10};
/// A trim locks each heap in turn, for long if it is large. Routine ones take one part in this many of the
/// time.
constexpr int time_for_each_spent = 5000;

}  // namespace

void MemoryReturn::start() {
  timer_.expires_after(time_between_looks);
  timer_.async_wait([this](boost::system::error_code cancelled) {
    if (cancelled) return;
    look();
    start();
  });
}

void MemoryReturn::look() {
  const int connections = port_.counts().open;
  peak_connections_ = std::max(peak_connections_, connections);
  if (peak_connections_ >= smallest_peak && connections <= peak_connections_ / 2) {
    peak_connections_ = connections;
    trims_owed_ = trims_after_a_peak;
  }
  const Clock::time_point start = Clock::now();
  if (trims_owed_ == 0 && start < next_routine_trim_) return;

  ::malloc_trim(0);
  trims_owed_ = std::max(trims_owed_ - 1, 0);
  const Clock::duration spent = Clock::now() - start;
  next_routine_trim_ =
      start + std::max<Clock::duration>(time_between_routine_trims, spent * time_for_each_spent);
}

}  // namespace poolwatch::serving
