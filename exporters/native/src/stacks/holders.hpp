#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/stacks.hpp"
#include "poolwatch/detail/workers.hpp"
#include "stacks/sightings.hpp"

namespace poolwatch::native {

struct Holder {
  Place place{};
  std::string peer{};  ///< Of the socket that it waits on.
};

/// The same for all who queue for one thing; 0 for a wait that is no queue.
MemoryAddress queue_of(const Sighting& waiter);

/// Who has what the thread waits for. Of several, the lane and line with the most.
std::optional<Holder> holder_for(const Sighting& waiter, Sightings& sightings,
                                 const detail::Workers& workers);

/// The cycles of locks that the threads are in or wait behind. They may pass through threads of no pool.
std::vector<std::vector<Place>> deadlocks_among(const std::vector<std::shared_ptr<const Sighting>>& blocked,
                                                Sightings& sightings);

}  // namespace poolwatch::native
