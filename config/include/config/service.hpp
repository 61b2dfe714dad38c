#pragma once

#include <chrono>
#include <cstddef>
#include <map>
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

struct Step {
  enum class Action { compute, sleep, await, lock, permit, call };

  Action action{};
  std::string name{};                    ///< Of the lock, the permits or the upstream.
  std::chrono::microseconds duration{};  ///< Of the work, or for which the lock or permit is held.
  WaitStyle wait{};                      ///< For `lock`, `permit` and `call`.

  friend bool operator==(const Step&, const Step&) = default;
};

struct RouteModel {
  std::string method = "GET";
  std::string path{};
  RouteOptions options{};
  std::vector<Step> steps{};

  std::string lane_name() const { return method + " " + path; }
};

struct Upstream {
  std::string url{};
  std::chrono::milliseconds timeout = std::chrono::seconds(5);
  std::size_t max_body_bytes = 1'048'576;

  friend bool operator==(const Upstream&, const Upstream&) = default;
};

/// A model of the user's own service. Every permit and upstream that a step names is here.
struct Service {
  std::map<std::string, int> permits{};
  std::map<std::string, Upstream> upstreams{};
  std::vector<RouteModel> routes{};
};

}  // namespace poolwatch::config
