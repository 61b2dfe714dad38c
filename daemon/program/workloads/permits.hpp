#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "poolwatch/resource.hpp"

namespace poolwatch::program {

/// Admits a fixed number of holders, first come, first served, like a connection pool. It never waits itself,
/// so that its users can, each in their own way. The diagnosis sees its holders and waiters. Any thread may
/// use it.
class Permits {
 public:
  /// A place in the queue, and then a permit, until it is destroyed.
  class Claim {
   public:
    /// Calls `on_granted` once if this claim's turn comes: here, or on the thread that frees the permit. It
    /// is called under the lock, so it must not use these permits.
    Claim(Permits& permits, std::function<void()> on_granted);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    void grant();

    Permits& permits_;
    std::function<void()> on_granted_;
    Resource::Ticket ticket_;
    bool is_granted_ = false;
    std::list<Claim*>::iterator place_;
  };

  explicit Permits(const ResourceOptions& options) : resource_(options), free_(options.capacity) {}

 private:
  Resource resource_;
  std::mutex mutex_;
  int free_;  // Zero while anyone waits.
  std::list<Claim*> waiting_;
};

/// A ticket with no source line: the user's own line is the route's, in the config.
inline Resource::Ticket request_for_step(const Resource& resource) { return resource.request({}); }

}  // namespace poolwatch::program
