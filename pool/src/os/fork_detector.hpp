#pragma once

#include <atomic>

namespace poolwatch::os {

/// Tells whether this process was forked after a pool was made. fork() copies the pool but none of its
/// threads, so in the child its work would never run, and its locks may be held for ever.
class ForkDetector {
 public:
  ForkDetector();

  /// It costs two loads.
  bool is_forked_child() const { return generation_ != forks_.load(); }
  /// Throws std::logic_error in a forked child.
  void throw_if_forked_child() const {
    if (is_forked_child()) [[unlikely]]
      throw_error();
  }
  /// The same for work whose pool is not known: it throws if every pool was made before the fork.
  static void throw_if_all_pools_predate_fork() {
    if (newest_generation_.load() != forks_.load()) throw_error();
  }

 private:
  [[noreturn]] static void throw_error();

  static inline std::atomic<int> forks_ =
      0;  ///< The number of forks since the process that made the first pool.
  static inline std::atomic<int> newest_generation_ = 0;
  const int generation_ = forks_.load();
};

}  // namespace poolwatch::os
