#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace poolwatch::recording {

/// Ids for episodes that are never given twice in one folder, and need no wait for the disk. It is not
/// thread-safe.
///
/// Each write reserves some ids beyond the last, and the next process begins after those. Where the
/// reservation is unknown or used up, since the disk has failed, the count jumps to the Unix time in
/// milliseconds, which is above every id that can have been given before.
class EpisodeIds {
 public:
  std::uint64_t next() {
    if (last_ >= reserved_) skip_to_clock();
    return ++last_;
  }

  std::uint64_t last() const { return last_; }
  std::uint64_t to_reserve() const { return last_ + spare; }

  /// Takes what an earlier process reserved.
  void begin_after(std::uint64_t id) { last_ = std::max(last_, id); }
  /// Call it once the reservation is on disk.
  void reserved(std::uint64_t id) { reserved_ = id; }

  void skip_to_clock() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    begin_after(static_cast<std::uint64_t>(now / std::chrono::milliseconds(1)));
  }

 private:
  /// More than can begin between two writes.
  static constexpr std::uint64_t spare = 100;

  std::uint64_t last_ = 0;
  std::uint64_t reserved_ = 0;
};

}  // namespace poolwatch::recording
