#include "dotnet_demand.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "text/duration.hpp"

namespace poolwatch::diagnosis {
namespace {

constexpr double headroom = 1.5;

/// The requests that are under way or waiting. The queue alone is too short a measure: Kestrel needs a worker
/// to accept a connection, so most of a backlog never reaches it.
double population(const Sample& sample) {
  const Observation& pool = sample.pool;
  const std::int64_t in_pool = pool.queued.value_or(0) + pool.workers.value_or(WorkerStates()).active();
  return static_cast<double>(std::max<std::int64_t>(in_pool, pool.client_connections.value_or(0)));
}

/// Each second, if the backlog has grown all along, as it does when clients send without waiting for answers.
std::optional<double> steady_growth(const Evidence& evidence) {
  constexpr std::size_t fewest_samples = 4;
  const auto& samples = evidence.samples;
  if (samples.size() < fewest_samples || !evidence.first().pool.client_connections) return std::nullopt;
  const double middle = population(*samples[samples.size() / 2]);
  const double early = middle - population(evidence.first());
  const double late = population(evidence.last()) - middle;
  if (late <= 0 || early <= 0 || early > 5 * late || late > 5 * early) return std::nullopt;
  return (early + late) / in_seconds(evidence.last().time - evidence.first().time);
}

/// The longest that a worker has been seen in one wait.
Duration longest_wait(const Evidence& evidence) {
  Duration longest{};
  for (const Sample* sample : evidence.samples) {
    if (!sample->stacks) continue;
    for (const StackGroup& group : sample->stacks->groups) {
      if (!group.is_dedicated && group.work != Work::listener) longest = std::max(longest, group.blocked_for);
    }
  }
  return longest;
}

/// Up to one or two significant digits, so that the advice does not change with each sample.
std::int64_t round_count(double threads) {
  constexpr double most_pool_threads = 30'000;
  const double step = std::max(std::pow(10, std::floor(std::log10(threads))) / 2, 10.0);
  return std::llround(std::min(std::ceil(threads / step) * step, most_pool_threads));
}

}  // namespace

std::optional<Demand> estimate_dotnet_demand(const Evidence& evidence) {
  const Sample& last = evidence.last();
  if (!last.pool.client_connections) return std::nullopt;
  // Those that start the waiting requests, and those that finish their I/O.
  const double spare = 2.0 * last.pool.processors.value_or(4);
  const double growth = steady_growth(evidence).value_or(0);

  // A wait for a task grows with the backlog, and one that has not yet ended has no known length.
  const Duration wait = longest_wait(evidence);
  const bool is_wait_known = evidence.kind_of_wait() != WaitKind::task && wait > Duration() &&
                             2 * wait < last.time - evidence.first().time;
  if (growth > 0 && is_wait_known && last.pool.workers) {
    const double needed = last.pool.workers->active() + growth * in_seconds(wait);
    return Demand{.threads = round_count(2 * needed + spare),
                  .basis = fmt::format(
                      "the backlog grows by about {:.0f} items a second, and the longest wait seen is {}",
                      growth, text::spoken(wait))};
  }
  constexpr double seconds_of_growth = 2;
  return Demand{
      .threads = round_count(std::max(population(last) + growth * seconds_of_growth, 1.0) * headroom + spare),
      .basis =
          "one for each request that is waiting or under way, and half as many again; fewer may do once the "
          "backlog has gone",
      .is_one_for_each_item = true};
}

}  // namespace poolwatch::diagnosis
