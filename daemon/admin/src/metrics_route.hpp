#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "formats/naming.hpp"
#include "log/log.hpp"
#include "poolwatch/admin_options.hpp"
#include "poolwatch/response.hpp"
#include "sampling/background_call.hpp"
#include "sampling/watchlist.hpp"

namespace poolwatch::serving {

/// GET /metrics: the sources' series, the process's, and those of the user's own collectables.
class MetricsRoute {
 public:
  /// Throws std::invalid_argument for an unknown name set, or a label that is malformed or taken.
  MetricsRoute(const AdminOptions& options, bool exports_own_process, Log& log);

  /// For any thread.
  void add(std::shared_ptr<prometheus::Collectable> metrics);
  Response answer(sampling::Watchlist& sources, sampling::Endings& endings);

 private:
  using MetricFamilies = std::vector<prometheus::MetricFamily>;

  /// A user's collectable, which may throw or hang.
  class AddedMetrics {
   public:
    explicit AddedMetrics(std::shared_ptr<prometheus::Collectable> metrics);
    void ask();
    /// Throws what it threw, or that it is late.
    MetricFamilies take();

   private:
    struct Result;
    std::shared_ptr<Result> result_;
    sampling::BackgroundCall collector_;
    sampling::BackgroundCall::Ticket ticket_ = 0;
    sampling::BackgroundCall::Clock::time_point asked_;
  };

  void append(MetricFamilies& all, std::size_t ours, prometheus::MetricFamily theirs);
  void warn_once(const std::string& message);

  const formats::NameSets names_;
  const formats::ConstantLabels labels_;
  const bool exports_own_process_;
  Log& log_;

  std::mutex mutex_;
  std::list<AddedMetrics> added_;
  std::set<std::string> warnings_;
};

}  // namespace poolwatch::serving
