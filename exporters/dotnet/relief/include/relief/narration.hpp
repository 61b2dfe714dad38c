#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "relief/progress.hpp"

/// What the operator is told about a lease. No clock, thread or system call inside.
namespace poolwatch::dotnet::relief {

inline constexpr const char* backlog_warning =
    "This only hides the blocking. Requests that have waited now reach your database or other services all "
    "at once";

/// As "Shop (pid 412) is starved: 36 of 36 workers are blocked in Get (Orders.cs:15)." `stacks` may be null.
std::string describe_pool(const std::string& title, const Progress& progress, const Stacks* stacks);
/// As "for 15 min, from 2 up to at most 5,000".
std::string describe_terms(Duration length, const Progress& progress);
/// Of a lease that has ended. Under load, it adds the setting that lasts.
std::string describe_ending(const Progress& progress);

/// Tells what keeps a lease from helping, when that changes. Times are since the lease began.
class HindranceNarrator {
 public:
  std::optional<std::string> tell(Duration time, const Progress& progress);

 private:
  std::string told_;
  std::string pending_;
  Duration pending_since_{};
};

/// Tells when the queue has drained, and what the verdict and the threads are after that.
class ProgressNarrator {
 public:
  std::optional<std::string> tell(Duration time, const Progress& progress, const Diagnosis& diagnosis);

 private:
  std::optional<Duration> waiting_since_;
  bool has_begun_ = false;
  Duration next_line_at_{};
  std::optional<Verdict> told_verdict_;
  int told_threads_ = 0;
};

}  // namespace poolwatch::dotnet::relief
