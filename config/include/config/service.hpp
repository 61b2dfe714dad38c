#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "poolwatch/server_options.hpp"

namespace poolwatch::config {

/// How a step spends the time in which it has nothing to do.
enum class WaitStyle {
  await,     ///< Holds no thread.
  declared,  ///< Blocks its worker, and tells the pool.
  hidden,    ///< Blocks its worker, and does not.
};

/// How long a step takes: log-normal, or always the same if `p99` equals `median`.
struct StepTime {
  /// No time is longer, whether it is typed or drawn.
  static constexpr std::chrono::minutes longest{1};

  std::chrono::microseconds median{};
  std::chrono::microseconds p99 = median;

  bool is_fixed() const { return p99 == median; }
  /// The standard deviation of the time's logarithm.
  double sigma() const;

  friend bool operator==(const StepTime&, const StepTime&) = default;
};

struct Step {
  enum class Action { compute, sleep, await, lock, permit, call };

  Action action{};
  std::string name{};  ///< Of the lock, the permits or the upstream.
  StepTime time{};     ///< Of the work, or for which the lock or permit is held.
  WaitStyle wait{};    ///< For all but `compute`.
  double chance = 1;   ///< The share of requests that take the step.

  friend bool operator==(const Step&, const Step&) = default;
};

/// As it is typed: `{ lock = "ledger", hold = "5ms", wait = "hidden" }`.
std::string write_step(const Step& step);

struct RouteModel {
  std::string method = "GET";
  std::string path{};
  RouteOptions options{};
  std::vector<Step> steps{};
  double rate = 0;  ///< Requests a second, for `plan`; 0 if not given.

  std::string lane_name() const { return method + " " + path; }
};

struct Upstream {
  std::string url{};
  std::chrono::milliseconds timeout = std::chrono::seconds(5);
  std::size_t max_body_bytes = 1'048'576;
  std::optional<StepTime> latency{};  ///< For `plan`, which makes no call.
  std::string ca_file{};              ///< Who may vouch for an https host. Empty: the system's authorities.

  friend bool operator==(const Upstream&, const Upstream&) = default;
};

/// A model of the user's own service. Every permit and upstream that a step names is here.
struct Service {
  std::map<std::string, int> permits{};
  std::map<std::string, Upstream> upstreams{};
  std::vector<RouteModel> routes{};
};

}  // namespace poolwatch::config
