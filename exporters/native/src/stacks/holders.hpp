#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/stacks.hpp"
#include "poolwatch/detail/workers.hpp"
#include "stacks/thread_sampler.hpp"

namespace poolwatch::native {

struct Holder {
  Place place{};
  std::string peer{};  ///< Of the socket that it waits on.
};

/// The same for all who queue for one thing; 0 for a wait that is no queue.
MemoryAddress queue_of(const ThreadSample& waiter);

/// Who has what the thread waits for. Of several, the lane and line with the most.
std::optional<Holder> holder_for(const ThreadSample& waiter, ThreadSampler& sampler,
                                 const detail::Workers& workers);

/// The cycles of locks that the threads are in or wait behind. They may pass through threads of no pool.
std::vector<std::vector<Place>> deadlocks_among(
    const std::vector<std::shared_ptr<const ThreadSample>>& blocked, ThreadSampler& sampler);

}  // namespace poolwatch::native
