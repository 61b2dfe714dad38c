#include <algorithm>
#include <functional>
#include <future>
#include <map>
#include <set>
#include <thread>

#include "formats/bodies.hpp"
#include "live/roster.hpp"
#include "sampling/watchlist.hpp"
#include "terminal/reporter.hpp"

namespace poolwatch::terminal {
namespace {

using namespace std::chrono_literals;

bool has_answered(const Snapshot& snapshot) { return snapshot.pool || snapshot.findings.is_settled; }

/// Says when one command has watched a process for long enough.
class Inquiry {
 public:
  bool is_over(const Snapshot& snapshot) {
    if (!snapshot.pool) return snapshot.findings.is_settled;
    const Observation& pool = *snapshot.pool;
    const Diagnosis& diagnosis = snapshot.findings.diagnosis;
    if (pool.own_stacks && pool.own_stacks->latest) captures_.insert(pool.own_stacks->latest->taken);
    if (std::exchange(threads_, pool.threads) != pool.threads) resized_at_ = snapshot.findings.time;
    if (diagnosis.verdict == Verdict::gc_paused) return snapshot.findings.is_settled;
    // A hang shows in no counter, and one capture may show a wait that is only passing.
    if (!snapshot.findings.is_settled || captures_.size() < 2) return false;
    if (diagnosis.verdict == Verdict::healthy)
      return has_lasted(snapshot, pool.workers && pool.workers->blocked > 0 ? 2s : 0s);
    if (diagnosis.verdict == Verdict::starved && may_be_at_maximum(snapshot)) return false;
    if (!diagnosis.culprit) return false;
    // The handler of a route is looked up once the route is known.
    return diagnosis.culprit->site || (!diagnosis.culprit->lane.empty() && has_lasted(snapshot, 3s));
  }

  /// Counters alone cannot rule out a hang.
  void qualify(Snapshot& snapshot) const {
    Diagnosis& diagnosis = snapshot.findings.diagnosis;
    if (!snapshot.pool || diagnosis.verdict != Verdict::healthy || !captures_.empty()) return;
    diagnosis.verdict = Verdict::unknown;
    diagnosis.summary = "Unknown: no work waits, but with no stacks a hang cannot be ruled out.";
    diagnosis.advice = snapshot.pool->caveat.empty() ? "Try again, or see why with poolwatch stacks."
                                                     : snapshot.pool->caveat;
  }

 private:
  /// A maximum takes longer to infer than a verdict. Below it, a pool soon changes its goal, and grows each
  /// second while nothing completes.
  bool may_be_at_maximum(const Snapshot& snapshot) const {
    const bool is_stalled =
        snapshot.findings.completed_per_second == 0 && snapshot.findings.time - resized_at_ > 500ms;
    return !snapshot.pool->max_threads && (snapshot.pool->adjustments.empty() || is_stalled);
  }

  bool has_lasted(const Snapshot& snapshot, Duration time) {
    nearly_over_since_ = nearly_over_since_.value_or(snapshot.findings.time);
    return snapshot.findings.time - *nearly_over_since_ >= time;
  }

  std::set<Time> captures_;
  std::optional<int> threads_;
  Time resized_at_{};
  std::optional<Time> nearly_over_since_;
};

/// Does for the length of one command what `attach` does, with no port.
class ProcessReporter final : public Reporter {
 public:
  ProcessReporter(const Subject& subject, Watching watching)
      : roster_({subject.pids, subject.names}, {.interval = watching.interval,
                                                .is_one_look = watching.is_one_look,
                                                .library_code = {subject.library_code}}) {
    scan();
    wait_for_all(has_answered);
    // So that readings at this interval fall between two ticks, and none is counted twice or missed.
    std::this_thread::sleep_for(watching.interval / 2);
  }

  std::vector<std::string> sources() override {
    std::vector<std::string> names;
    for (const auto& sampler : watched_.samplers()) names.push_back(sampler->info().name);
    if (names.empty()) throw SubjectEnded("the process has ended");
    return names;
  }

  Reading<Status> status(const std::string& source) override {
    Snapshot snapshot = find(source)->snapshot();
    if (has_settled_) inquiries_[source].qualify(snapshot);
    if (!snapshot.pool) throw NoStatus(snapshot.failure.value_or(source + " has not answered yet"));
    return {status_of(snapshot), formats::status_body(snapshot)};
  }

  Reading<Stacks> stacks(const std::string& source) override {
    const auto promise = std::make_shared<std::promise<Stacks>>();
    std::future<Stacks> captured = promise->get_future();
    const auto sampler = find(source);
    sampler->capture_stacks([promise](const auto& stacks, const std::string& reason) {
      if (stacks) return promise->set_value(*stacks);
      promise->set_exception(std::make_exception_ptr(NoStatus(reason)));
    });
    const Stacks stacks = captured.get();
    return {stacks, formats::stacks_body(stacks)};
  }

  void settle() override {
    if (std::exchange(has_settled_, true)) return;
    wait_for_all(
        [&](const Snapshot& snapshot) { return inquiries_[snapshot.source.name].is_over(snapshot); });
  }

 private:
  void scan() {
    for (const auto& source : roster_.scan().sources) watched_.add(source);
  }

  std::shared_ptr<sampling::Sampler> find(const std::string& source) {
    scan();
    if (auto sampler = watched_.find(source)) return sampler;
    throw SubjectEnded(source + " has ended");
  }

  void wait_for_all(const std::function<bool(const Snapshot&)>& holds) {
    constexpr std::chrono::seconds patience{10};  // A culprit that can be found at all is found by then.
    constexpr std::chrono::milliseconds between_looks{100};
    const auto deadline = std::chrono::steady_clock::now() + patience;
    const auto holds_for_all = [&] {
      return std::ranges::count_if(watched_.snapshots(), std::not_fn(holds)) == 0;
    };
    while (!holds_for_all() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(between_looks);
    }
  }

  dotnet::live::Roster roster_;
  sampling::Watchlist watched_;
  std::map<std::string, Inquiry> inquiries_;
  bool has_settled_ = false;
};

}  // namespace

std::unique_ptr<Reporter> make_process_reporter(const Subject& subject, Watching watching) try {
  return std::make_unique<ProcessReporter>(subject, watching);
} catch (const dotnet::live::AttachError& error) {
  throw NoStatus(error.what());
}

}  // namespace poolwatch::terminal
