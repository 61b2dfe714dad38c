#include "queues.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poolwatch::dotnet::analysis {

using trace::QueueFigure;
using trace::QueueKind;

void Queues::add(const trace::QueueRead& read) {
  constexpr std::int64_t largest = 1'000'000'000;
  const Key key{read.kind, read.name, read.port};
  if (in_tick_.size() == most_queues && !in_tick_.contains(key)) return;
  // What began before the meters and ends under them takes a series below zero.
  std::int64_t& figure = in_tick_[key][read.figure];
  figure = std::clamp<std::int64_t>(figure + read.value, figure, largest);
}

std::string Queues::name_of(const Key& key) {
  const auto& [kind, name, port] = key;
  if (kind == QueueKind::http_client) return fmt::format("HttpClient to {}:{}", name, port);
  if (kind == QueueKind::rate_limiter) return name.empty() ? "rate limiter" : "rate limiter " + name;
  if (!name.starts_with('=')) return "Npgsql pool " + name;
  if (unnamed_pools_.size() == most_queues) unnamed_pools_.clear();
  const std::size_t number = unnamed_pools_.try_emplace(name, unnamed_pools_.size() + 1).first->second;
  return number == 1 ? "Npgsql pool" : fmt::format("Npgsql pool {}", number);
}

ResourceObservation Queues::observe(const Key& key, Figures& figures) {
  const auto count = [&](QueueFigure figure) { return static_cast<int>(figures[figure]); };
  ResourceObservation resource{
      .name = name_of(key), .in_use = count(QueueFigure::in_use), .waiters = count(QueueFigure::waiters)};
  if (count(QueueFigure::capacity) > 0) resource.capacity = count(QueueFigure::capacity);
  if (std::get<QueueKind>(key) == QueueKind::rate_limiter) resource.kind = WaitKind::other;
  if (std::get<QueueKind>(key) != QueueKind::http_client) return resource;

  // HttpClient counts a call while it waits for a connection too, and knows only connections that are newer
  // than the meters. The kernel knows all. HTTP/2 carries many calls on one, and over TLS it is common.
  resource.kind = WaitKind::socket;
  resource.in_use += count(QueueFigure::encrypted_calls);
  has_http_calls_ |= resource.in_use > 0;
  const auto open = outgoing_.find(std::get<int>(key));
  const int connections = open == outgoing_.end() ? 0 : open->second;
  const bool is_http1 =
      connections > 1 && count(QueueFigure::multiplexed_connections) == 0 &&
      (count(QueueFigure::encrypted_calls) == 0 || count(QueueFigure::http1_connections) > 0);
  if (is_http1 && resource.in_use > 2 * connections) {
    resource.waiters = resource.in_use - connections;
    resource.in_use = connections;
  }
  return resource;
}

void Queues::end_tick() {
  resources_.clear();
  has_http_calls_ = false;
  for (auto& [key, figures] : in_tick_) {
    ResourceObservation resource = observe(key, figures);
    if (resource.in_use > 0 || resource.waiters > 0) resources_.push_back(std::move(resource));
  }
  std::ranges::stable_sort(resources_, std::greater(), &ResourceObservation::waiters);
  in_tick_.clear();
}

void Queues::restart() {
  in_tick_.clear();
  outgoing_.clear();
  end_tick();
}

}  // namespace poolwatch::dotnet::analysis
