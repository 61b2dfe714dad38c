#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "model/library_code.hpp"
#include "model/stacks.hpp"
#include "stacks/kernel.hpp"

namespace poolwatch::native {

struct CallStack {
  std::vector<Site> frames{};  ///< Innermost first.
  /// The index of the innermost frame of the user's own code; the number of frames if there is none.
  std::size_t users_frame = 0;

  std::optional<Site> site() const {
    return users_frame < frames.size() ? std::optional(frames[users_frame]) : std::nullopt;
  }
};

/// Reads and names the stacks of this process's sleeping threads. Any thread may use it.
class StackReader {
 public:
  /// The process has at most one, since debug information is large. It loads nothing before the first read.
  static std::shared_ptr<StackReader> shared();

  StackReader();
  ~StackReader();

  /// The result is valid only if the thread has not run meanwhile. Throws std::runtime_error.
  std::shared_ptr<const CallStack> read(const SystemCall& call, const LibraryCode& library_code);

  /// Notices libraries that have been loaded or unloaded.
  void refresh();

  /// How many addresses have been given names. Each is slow, but only once.
  std::uint64_t addresses_named() const;

 private:
  class Session;

  mutable std::mutex mutex_;
  std::unique_ptr<Session> session_;
  std::uint64_t addresses_named_ = 0;
};

}  // namespace poolwatch::native
