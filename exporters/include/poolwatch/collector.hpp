#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "poolwatch/action_block.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch {

struct CollectorOptions {
  /// The sets of .NET's names to export beside poolwatch's own.
  std::vector<std::string> names{"net9", "net9-total", "legacy"};
  std::map<std::string, std::string> labels{};  ///< Put on every series.
  std::vector<std::string> library_code{};      ///< As in AdminOptions.
};

/// The metrics of pools and action blocks, and of the process, for a prometheus-cpp exposer of your own.
///
///     auto collector = std::make_shared<poolwatch::Collector>(pool);
///     exposer.RegisterCollectable(collector);
///
/// Give an exposer one collector and add() every pool to that: a pool's series carry its name in the label
/// `pool`. Any thread may call any member. What was added must outlive the collector, or be removed first.
class Collector : public prometheus::Collectable {
 public:
  /// Throws std::invalid_argument for an unknown name set, or a label that is malformed or taken.
  explicit Collector(const CollectorOptions& options = {});
  explicit Collector(const ThreadPool& pool, const CollectorOptions& options = {});
  ~Collector() override;

  /// Starts a thread that samples the pool for its verdict. Throws std::invalid_argument if a pool of that
  /// name is here already.
  void add(const ThreadPool& pool);
  /// Takes any ActionBlock<T>. Throws std::invalid_argument if a block of that name is here already.
  void add(const detail::UntypedBlock& block);

  /// Once this returns, the collector no longer touches it.
  void remove(const ThreadPool& pool);
  void remove(const detail::UntypedBlock& block);

  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace poolwatch
