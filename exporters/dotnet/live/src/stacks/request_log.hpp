#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ipc/commands.hpp"
#include "trace/nettrace.hpp"

namespace poolwatch::dotnet {

/// The latest requests that ASP.NET Core has begun, and on which threads. For any thread.
class RequestLog {
 public:
  static std::vector<Provider> providers();

  void add(const Event& event);
  /// Of the last request that the thread began before `time`. It has no query string.
  std::optional<std::string> path_on(std::uint64_t thread, std::chrono::nanoseconds time) const;

 private:
  struct Start {
    std::uint64_t thread = 0;
    std::chrono::nanoseconds time{};
    std::string path{};
  };

  mutable std::mutex mutex_;
  std::deque<Start> starts_;
};

}  // namespace poolwatch::dotnet
