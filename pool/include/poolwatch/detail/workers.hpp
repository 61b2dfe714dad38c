#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace poolwatch::detail {

/// Tells one pool or probe from the others in the process. Null for none.
using PoolId = const void*;

/// The item that a thread is in.
struct CurrentItem {
  PoolId pool = nullptr;
  std::string lane{};
  std::uint64_t number = 0;  ///< Differs for each item that the thread runs.

  friend bool operator==(const CurrentItem&, const CurrentItem&) = default;
};

/// The threads of a pool or a probe, for one observer at a time. It may outlive them.
class Workers {
 public:
  virtual ~Workers() = default;

  virtual PoolId pool() const = 0;
  /// Those that are in an item.
  virtual std::vector<pid_t> busy() = 0;
  /// Nothing for a thread that is idle or is not one of these. One that began after busy() may be missed.
  virtual std::optional<CurrentItem> item_of(pid_t thread) const = 0;
};

}  // namespace poolwatch::detail
