#pragma once

#include <memory>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>

#include "poolwatch/detail/probed_job.hpp"

namespace poolwatch {

struct ProbeOptions {
  std::string name = "probe";
  int threads = 0;  ///< How many threads the pool has, if that is fixed; 0 for unknown.
};

/// Watches a pool that is not ours, through the jobs that are given to it:
///
///     boost::asio::post(their_pool, probe.wrap(job));
///
/// Any thread may use it. Its jobs, and whatever watches it, may outlive it.
class Probe {
 public:
  /// Throws std::invalid_argument for an empty name or a negative number of threads.
  explicit Probe(ProbeOptions options = {});
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe();

  /// A callable with the job's arguments, result and exceptions. It counts as queued from now until it is
  /// called or destroyed, and as running while it is called. Its copies are one job: the first call of any of
  /// them takes it out of the queue, and each later call counts as a job that did not queue.
  template <class Job>
  [[nodiscard]] auto wrap(Job&& job, std::source_location where = std::source_location::current()) const {
    return detail::ProbedJob<std::decay_t<Job>>(std::forward<Job>(job), *state_, where);
  }

  const std::string& name() const;

 private:
  friend class detail::ProbeWatch;

  std::shared_ptr<detail::ProbeState> state_;
};

}  // namespace poolwatch
