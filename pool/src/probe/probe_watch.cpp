#include "poolwatch/detail/probe_watch.hpp"

#include <algorithm>
#include <string>

#include "os/platform.hpp"
#include "os/processor_count.hpp"
#include "probe/probe_state.hpp"
#include "scheduler/event_sink.hpp"

namespace poolwatch::detail {
namespace {

/// Tells which threads are asleep, for one reading. A file in /proc costs ten times as much as a CPU clock.
class SleepCheck {
 public:
  explicit SleepCheck(std::uint64_t& failures) : failures_(failures) {}

  bool is_asleep(os::ThreadId thread, bool was_mostly_off_cpu) {
    if (was_mostly_off_cpu && asleep_in_a_row_ >= sleepers_enough) return true;
    const os::ThreadState state = os::Platform().thread_state(thread);
    if (state == os::ThreadState::unknown && os::thread_cpu_time(thread)) ++failures_;
    const bool is_asleep = state == os::ThreadState::asleep;
    if (was_mostly_off_cpu) asleep_in_a_row_ = is_asleep ? asleep_in_a_row_ + 1 : 0;
    return is_asleep;
  }

 private:
  /// After this many, the pool is blocking and not throttled, so a slow CPU clock is proof enough for the
  /// others.
  static constexpr int sleepers_enough = 16;

  std::uint64_t& failures_;
  int asleep_in_a_row_ = 0;
};

/// The commonest answer that is not empty, from at most `most` of the threads.
template <class Ask>
std::string most_common_value(const std::vector<ProbeState::Thread>& threads, std::size_t most, Ask ask) {
  std::map<std::string, int> votes;
  const std::size_t asked = std::min(threads.size(), most);
  for (std::size_t turn = 0; turn < asked; ++turn) ++votes[ask(threads[turn * threads.size() / asked])];
  votes.erase("");
  const auto winner = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
  return winner == votes.end() ? std::string() : winner->first;
}

void describe_workers(const std::vector<ProbeState::Thread>& running,
                      const std::vector<ProbeState::Thread>& blocked, LaneStats& lane) {
  constexpr std::size_t asked_for_origin = 64;
  constexpr std::size_t asked_for_channel = 5;
  lane.running = static_cast<int>(running.size());
  lane.blocked = static_cast<int>(blocked.size());
  lane.origin = most_common_value(blocked.size() >= running.size() ? blocked : running, asked_for_origin,
                                  [](const auto& thread) { return describe(thread.origin); });
  lane.waits_in = most_common_value(blocked, asked_for_channel,
                                    [](const auto& thread) { return os::wait_channel(thread.id); });
}

}  // namespace

ProbeWatch::ProbeWatch(const Probe& probe)
    : state_(probe.state_), processor_count_(os::processor_count().count) {}

const ProbeOptions& ProbeWatch::options() const { return state_->options; }

std::optional<ProbeReading> ProbeWatch::read() {
  if (state_->has_ended()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const ProbeState::Snapshot snapshot = state_->snapshot();
  const auto now = Clock::now();
  const auto elapsed = now - std::exchange(last_read_, now);

  SleepCheck check(state_failures_);
  std::map<pid_t, ThreadSample> samples;
  std::vector<ProbeState::Thread> running;
  std::vector<ProbeState::Thread> blocked;
  for (const ProbeState::Thread& thread : snapshot.threads) {
    auto known = samples_.extract(thread.id.tid);
    const bool is_new = known.empty();
    ThreadSample& last = is_new ? samples[thread.id.tid] : samples.insert(std::move(known)).position->second;

    // What a thread did before its first sample, or between two with no job, was not for this probe.
    const auto total = os::thread_cpu_time(thread.id).value_or(last.cpu_time);
    const auto ran = std::max(total - last.cpu_time, Clock::duration());
    if (!is_new && (last.is_in_job || last.item != thread.item)) cpu_time_ += ran;

    const bool has_not_woken = last.is_asleep && total == last.cpu_time;
    const bool is_asleep =
        thread.is_in_job && (has_not_woken || check.is_asleep(thread.id, 2 * ran < elapsed));
    if (is_asleep && !is_new) blocked_time_ += elapsed;
    if (thread.is_in_job) (is_asleep ? blocked : running).push_back(thread);
    last = {.item = thread.item, .cpu_time = total, .is_in_job = thread.is_in_job, .is_asleep = is_asleep};
  }
  samples_ = std::move(samples);

  ProbeReading reading{.lane = {.name = probe_lane,
                                .queued = snapshot.queued,
                                .oldest_queued_age = snapshot.oldest_queued_age,
                                .submitted = snapshot.totals.submitted,
                                .started = snapshot.totals.started,
                                .completed = snapshot.totals.completed,
                                .cpu_time = cpu_time_,
                                .blocked_time = blocked_time_},
                       .thread_state_failures = state_failures_};
  describe_workers(running, blocked, reading.lane);
  return reading;
}

}  // namespace poolwatch::detail
