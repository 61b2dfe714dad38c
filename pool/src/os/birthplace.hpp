#pragma once

#include <atomic>

namespace poolwatch::os {

/// The process in which a pool was made. fork() copies the pool but none of its threads, so in the child its
/// work would never run, and its locks may be held for ever.
class Birthplace {
 public:
  Birthplace();

  /// Whether this is a forked child of that process. It costs two loads.
  bool is_left() const { return generation_ != forks_.load(); }
  /// Throws std::logic_error if so.
  void require() const {
    if (is_left()) [[unlikely]]
      refuse();
  }
  /// The same for work whose pool is not known: it throws if every pool was made before the fork.
  static void require_any() {
    if (newest_generation_.load() != forks_.load()) refuse();
  }

 private:
  [[noreturn]] static void refuse();

  static inline std::atomic<int> forks_ = 0;  ///< Between the first pool's process and this one.
  static inline std::atomic<int> newest_generation_ = 0;
  const int generation_ = forks_.load();
};

}  // namespace poolwatch::os
