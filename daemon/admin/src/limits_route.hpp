#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "http/message.hpp"
#include "log/log.hpp"
#include "poolwatch/response.hpp"
#include "sampling/watchlist.hpp"

namespace poolwatch::serving {

/// PUT /api/limits, as docs/admin-api.md gives it. Any thread may use it.
class LimitsRoute {
 public:
  LimitsRoute(sampling::Watchlist& sources, Log& log) : sources_(sources), log_(log) {}

  /// Throws HttpError.
  Response put(const Message& request);
  /// Calls `reload`, and logs each change made through put() that it undid.
  void watch_reload(const std::function<void()>& reload);

 private:
  /// By the name that the log gives a limit. 0: none.
  using NamedLimits = std::map<std::string, int>;

  /// Forgets the changes that no longer hold, and describes them.
  std::string take_outdated_changes();

  sampling::Watchlist& sources_;
  Log& log_;
  std::mutex mutex_;
  std::map<std::string, NamedLimits> changes_;  ///< By source.
};

}  // namespace poolwatch::serving
