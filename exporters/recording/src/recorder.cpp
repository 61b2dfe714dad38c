#include "recording/recorder.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "sources/own_process.hpp"

namespace poolwatch::exporters {
namespace {

/// Waking up is most of what an idle daemon costs. A stall that is seen late still gets its true start.
constexpr std::chrono::milliseconds idle_sample_period{250};

}  // namespace

Recorder::Recorder(const ThreadPool& pool, RecorderOptions options)
    : pool_(pool),
      options_(std::move(options)),
      tracker_(take_sample(), options_.wait_threshold),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Snapshot Recorder::snapshot() const {
  Snapshot snapshot{.pool = read_pool()};
  if (options_.read_http) snapshot.http = options_.read_http();
  const std::lock_guard lock(mutex_);
  snapshot.findings = tracker_.findings();
  return snapshot;
}

Timeline Recorder::timeline() const {
  const std::lock_guard lock(mutex_);
  return tracker_.timeline();
}

Stats Recorder::read_pool() const {
  Stats stats = pool_.stats();
  for (LaneStats& lane : stats.lanes) {
    const auto given = options_.lane_origins.find(lane.name);
    if (given != options_.lane_origins.end()) lane.origin = given->second;
  }
  return stats;
}

Sample Recorder::take_sample() {
  // Unix time that never runs backwards: it follows the wall clock only forwards.
  const Duration steady = std::chrono::steady_clock::now().time_since_epoch();
  clock_offset_ = std::max(clock_offset_, std::chrono::system_clock::now().time_since_epoch() - steady);
  const Time now(steady + clock_offset_);

  const Time second = std::chrono::floor<std::chrono::seconds>(now);
  if (options_.read_http && std::exchange(requests_read_, second) != second) {
    requests_ = {};
    for (const RequestSeries& series : options_.read_http().requests) requests_ += series.durations;
  }
  const CpuTimes cpu = read_cpu_times();
  return {.time = now, .pool = read_pool(), .cpu_time = cpu.user + cpu.system, .requests = requests_};
}

void Recorder::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "pw-recorder");
  std::condition_variable_any never_notified;
  auto period = sample_period;
  std::uint64_t completed = 0;
  std::unique_lock lock(mutex_);
  while (!never_notified.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) {
    lock.unlock();
    Sample sample = take_sample();
    const Stats& pool = sample.pool;
    const bool has_worked = std::exchange(completed, pool.completed) != pool.completed;
    const bool is_idle = !has_worked && pool.queued == 0 && pool.idle == pool.threads;
    lock.lock();
    const std::vector<Notice> notices = tracker_.add(std::move(sample));
    period = is_idle && tracker_.verdict() == Verdict::healthy ? idle_sample_period : sample_period;
    lock.unlock();
    if (options_.on_notice) std::ranges::for_each(notices, std::cref(options_.on_notice));
    lock.lock();
  }
}

}  // namespace poolwatch::exporters
