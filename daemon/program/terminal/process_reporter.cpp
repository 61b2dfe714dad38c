#include <algorithm>
#include <future>
#include <thread>

#include "formats/bodies.hpp"
#include "live/roster.hpp"
#include "sampling/watchlist.hpp"
#include "terminal/reporter.hpp"

namespace poolwatch::terminal {
namespace {

bool has_answered(const Snapshot& snapshot) { return snapshot.pool || snapshot.findings.is_settled; }

bool is_explained(const Snapshot& snapshot) {
  if (!snapshot.findings.is_settled) return false;
  if (!snapshot.pool) return true;
  const Diagnosis& diagnosis = snapshot.findings.diagnosis;
  if (diagnosis.verdict == Verdict::healthy || diagnosis.verdict == Verdict::gc_paused) return true;
  // A pool that has not been seen to change its goal may be at a maximum, which takes longer to infer.
  const Observation& pool = *snapshot.pool;
  if (diagnosis.verdict == Verdict::starved && !pool.max_threads && pool.adjustments.empty()) return false;
  return diagnosis.culprit && (diagnosis.culprit->site || !diagnosis.culprit->lane.empty());
}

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
    const Snapshot snapshot = find(source)->snapshot();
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

  void settle() override { wait_for_all(is_explained); }

 private:
  void scan() {
    for (const auto& source : roster_.scan().sources) watched_.add(source);
  }

  std::shared_ptr<sampling::Sampler> find(const std::string& source) {
    scan();
    if (auto sampler = watched_.find(source)) return sampler;
    throw SubjectEnded(source + " has ended");
  }

  void wait_for_all(bool (*holds)(const Snapshot&)) {
    constexpr std::chrono::seconds patience{10};  // A culprit that can be found at all is found by then.
    constexpr std::chrono::milliseconds between_looks{100};
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!std::ranges::all_of(watched_.snapshots(), holds) && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(between_looks);
    }
  }

  dotnet::live::Roster roster_;
  sampling::Watchlist watched_;
};

}  // namespace

std::unique_ptr<Reporter> make_process_reporter(const Subject& subject, Watching watching) try {
  return std::make_unique<ProcessReporter>(subject, watching);
} catch (const dotnet::live::AttachError& error) {
  throw NoStatus(error.what());
}

}  // namespace poolwatch::terminal
