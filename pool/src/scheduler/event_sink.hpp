#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <shared_mutex>
#include <source_location>
#include <string>

#include "poolwatch/options.hpp"

namespace poolwatch::detail {

/// As "report.cpp:88"; empty for a default location.
std::string describe(std::source_location where);

/// Where a pool's events go. Failed tasks share it, since they may outlive the pool.
class EventSink : public std::enable_shared_from_this<EventSink> {
 public:
  explicit EventSink(std::function<void(const Event&)> listener = {}) : listener_(std::move(listener)) {}

  /// With no listener, faults go to the standard error and the rest nowhere.
  void report(const Event& event);
  void report_unobserved(const std::exception_ptr& error, std::source_location origin);
  std::uint64_t unobserved_exceptions() const { return unobserved_.load(); }

  /// The listener is not called after this returns.
  void disconnect();

 private:
  std::shared_mutex mutex_;
  std::function<void(const Event&)> listener_;
  std::atomic<std::uint64_t> unobserved_ = 0;
};

}  // namespace poolwatch::detail
