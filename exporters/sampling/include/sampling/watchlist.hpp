#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "sampling/sampler.hpp"

namespace poolwatch::sampling {

/// The sources that are watched, each with its sampler, in order of addition. Any thread may use it.
class Watchlist {
 public:
  enum class Position { first, last };

  explicit Watchlist(SamplerOptions options = {}) : options_(std::move(options)) {}

  /// Throws std::invalid_argument if a source of that name is here and has not ended.
  void add(std::shared_ptr<Source> source, Position position = Position::last);
  void remove(std::string_view name);
  void clear();

  /// A source leaves the list when it is seen to have ended.
  std::vector<std::shared_ptr<Sampler>> samplers();
  /// Null if there is none.
  std::shared_ptr<Sampler> find(std::string_view name);
  std::vector<Snapshot> snapshots() { return take_snapshots(samplers()); }

 private:
  template <class Test>
  void remove_if(Test test);

  const SamplerOptions options_;
  std::mutex adding_;  ///< Held while a source is first asked, which readers must not wait for.
  std::mutex mutex_;
  std::vector<std::shared_ptr<Sampler>> samplers_;
};

}  // namespace poolwatch::sampling
