// sweep SEEDS [KIND]: the adaptive policy beside the best fixed pool for each load, simulated, on 2, 16 and
// 64 processors. With a kind, it also prints each load. It exits with 1 if a load misses a bound.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <string>

#include "contest.hpp"

namespace sweep {
namespace {

/// The adaptive pool's figure over the best fixed pool's.
struct Ratios {
  double p99;
  double throughput;
  double threads;

  /// Loose: these catch a policy that has broken, and docs/performance.md has what it reaches.
  bool is_within_bounds() const { return p99 <= 1.5 && throughput >= 0.9; }
};

std::string median_and_worst(std::vector<Ratios> all, double Ratios::*figure) {
  std::ranges::sort(all, {}, figure);
  const Ratios& worst = figure == &Ratios::throughput ? all.front() : all.back();
  return fmt::format("{:.2f} ({:.2f})", all[all.size() / 2].*figure, worst.*figure);
}

void print_row(std::string_view name, const std::vector<Ratios>& all) {
  fmt::print("| {} | {} | {} | {} | {} |\n", name, all.size(), median_and_worst(all, &Ratios::p99),
             median_and_worst(all, &Ratios::throughput), median_and_worst(all, &Ratios::threads));
}

Ratios compare(const Kind& kind, int processors, std::uint32_t seed, bool is_verbose) {
  const Load load = kind.make(processors, seed);
  const Score ours = play(load);
  const Score fixed = best_fixed(load);
  const Ratios ratios{ours.p99_ms / fixed.p99_ms, ours.finished / fixed.finished,
                      1.0 * ours.threads / fixed.threads};
  if (is_verbose || !ratios.is_within_bounds()) {
    fmt::print(
        stderr,
        "{}, {} processors, seed {}, {} routes: p99 {:.1f} / {:.1f} ms, {} / {} finished, {} / {} threads\n",
        kind.name, processors, seed, load.scenario.routes.size(), ours.p99_ms, fixed.p99_ms, ours.finished,
        fixed.finished, ours.threads, fixed.threads);
  }
  return ratios;
}

int run(int seeds, std::string_view only) {
  const bool is_known = only.empty() || std::ranges::count(kinds(), only, &Kind::name) > 0;
  if (seeds < 1 || !is_known) {
    fmt::print(stderr, "usage: sweep SEEDS [KIND]\n");
    return 2;
  }
  fmt::print("| Kind | Loads | p99 | Throughput | Threads |\n|---|---|---|---|---|\n");
  std::vector<Ratios> all;
  for (const Kind& kind : kinds()) {
    if (!only.empty() && kind.name != only) continue;
    std::vector<Ratios> of_kind;
    for (const int processors : {2, 16, 64}) {
      for (int seed = 1; seed <= seeds; ++seed)
        of_kind.push_back(compare(kind, processors, seed, !only.empty()));
    }
    print_row(fmt::format("`{}`", kind.name), of_kind);
    all.insert(all.end(), of_kind.begin(), of_kind.end());
  }
  print_row("All", all);
  return std::ranges::all_of(all, &Ratios::is_within_bounds) ? 0 : 1;
}

}  // namespace
}  // namespace sweep

int main(int count, char** arguments) try {
  return sweep::run(count > 1 ? std::atoi(arguments[1]) : 0, count > 2 ? arguments[2] : "");
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
