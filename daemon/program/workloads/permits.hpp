#pragma once

#include <functional>
#include <list>
#include <mutex>

namespace poolwatch::program {

/// Admits a fixed number of holders, first come, first served, like a connection pool. It never waits itself,
/// so that its users can, each in their own way. Any thread may use it.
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
    bool is_granted_ = false;
    std::list<Claim*>::iterator place_;
  };

  explicit Permits(int count) : free_(count) {}

 private:
  std::mutex mutex_;
  int free_;  // Zero while anyone waits.
  std::list<Claim*> waiting_;
};

}  // namespace poolwatch::program
