#include "control/server_items.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::control {
namespace {

/// Measured on ASP.NET Core 9: 6 in a pass through a backlog, and 7 for a request on a new connection.
constexpr std::uint64_t items_in_a_round = 6;

}  // namespace

void ServerItems::note(const Census& census) {
  const std::uint64_t ended = census.completed - std::exchange(own_completed_, census.completed);
  if (ended == 0 || (census.work_waiting && census.started < next_round_at_)) return;
  std::uint64_t backlog = 0;
  for (const LaneCensus& lane : census.lanes) backlog += std::max<std::int64_t>(lane.waiting, 0);
  if (!census.work_waiting) backlog = 0;  // Work behind a lane's limit does not delay other items.
  completed_ += items_in_a_round * (backlog == 0 ? ended : 1);
  next_round_at_ = census.started + backlog;
}

}  // namespace poolwatch::control
