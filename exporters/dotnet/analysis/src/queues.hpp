#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/observation.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::analysis {

/// The queues outside the pool that tell their figures: HttpClient's, Npgsql's and the rate limiter's.
class Queues {
 public:
  static constexpr std::size_t most_queues = 100;

  void add(const trace::QueueRead& read);
  void add(const trace::SocketsRead& sockets) { outgoing_ = sockets.outgoing; }
  void end_tick();
  /// The meters count from zero again.
  void restart();

  /// Those in use at the last tick, most waiters first.
  const std::vector<ResourceObservation>& resources() const { return resources_; }
  bool has_http_calls() const { return has_http_calls_; }

 private:
  using Key = std::tuple<trace::QueueKind, std::string, int>;
  using Figures = std::map<trace::QueueFigure, std::int64_t>;

  std::string name_of(const Key& key);
  ResourceObservation observe(const Key& key, Figures& figures);

  std::map<Key, Figures> in_tick_;
  std::map<int, int> outgoing_;
  std::map<std::string, std::size_t> unnamed_pools_;  ///< Each with its number.
  std::vector<ResourceObservation> resources_;
  bool has_http_calls_ = false;
};

}  // namespace poolwatch::dotnet::analysis
