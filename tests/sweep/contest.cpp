#include "contest.hpp"

#include <algorithm>

namespace sweep {

Score play(const Load& load, int fixed_size) {
  Scenario scenario = load.scenario;
  scenario.min_threads = scenario.max_threads = fixed_size;
  Simulator pool(scenario);

  std::vector<Duration> judged;
  const auto judge = [&](const std::vector<Latency>& latencies) {
    for (const Latency& latency : latencies) {
      if (latency.route == 0) judged.push_back(latency.taken);
    }
    return static_cast<double>(latencies.size());
  };
  Score score;
  Duration now{};
  for (const Load::Change& change : load.changes) {
    score.finished += judge(pool.run_for(change.at - now));
    now = change.at;
    pool.set_traffic(change.route, change.traffic);
    pool.burst(change.route, change.burst);
  }
  score.finished += judge(pool.run_for(load.length - now));
  judge(pool.unfinished());

  std::ranges::sort(judged);
  score.p99_ms = std::chrono::duration<double, std::milli>(judged.at(judged.size() * 99 / 100)).count();
  score.threads = pool.snapshot().peak_threads;
  return score;
}

Score best_fixed(const Load& load) {
  constexpr int largest = 1024;
  std::vector<Score> scores;
  for (int size = load.scenario.processors;; size = std::min(size + (size + 1) / 2, largest)) {
    scores.push_back(play(load, size));
    if (scores.back().threads < size || size == largest) break;
  }
  const double most = std::ranges::max(scores, {}, &Score::finished).finished;
  std::erase_if(scores, [&](const Score& score) { return score.finished < 0.98 * most; });
  const double least = std::ranges::min(scores, {}, &Score::p99_ms).p99_ms;
  return *std::ranges::find_if(scores, [&](const Score& score) { return score.p99_ms <= 1.05 * least; });
}

}  // namespace sweep
