#include "analysis/analysis.hpp"

#include <algorithm>

#include "counters.hpp"
#include "gc.hpp"
#include "locks.hpp"
#include "pool.hpp"
#include "queues.hpp"
#include "relief.hpp"
#include "routes.hpp"
#include "stacks.hpp"
#include "trouble.hpp"

namespace poolwatch::dotnet::analysis {
namespace {

using namespace std::chrono_literals;
using trace::Counter;
using trace::Event;
using trace::Instant;

/// Three of the shortest gaps between captures.
constexpr Duration capture_stays_true = 4500ms;
constexpr Duration sockets_stay_true = 5s;

std::optional<std::int64_t> whole(std::optional<double> number) {
  return number ? std::optional(static_cast<std::int64_t>(*number)) : std::nullopt;
}

}  // namespace

/// Each `on` hands one type of event to the parts that need it.
struct Analysis::Parts {
  explicit Parts(Duration tick_interval) : interval(tick_interval), pool(tick_interval) {}

  void on(const Event& /*event*/, const auto& /*of_no_use*/) {}

  void on(const Event& event, const trace::CounterRead& read) {
    const auto tick = counters.add(event.time, read);
    if (tick) pool.add(*tick);
    if (read.counter == Counter::gc_paused_ms) gc.add_tick(event.time, counters);
  }
  void on(const Event& event, const trace::EventsLost& lost) {
    if (lost.stream == trace::Stream::requests) return routes.lose_requests();
    if (lost.stream != trace::Stream::runtime && counters.lose_readings()) {
      ++incarnation;
      pool.lose_ticks();
    }
    if (lost.stream == trace::Stream::counters) return;
    pool.lose_pool_events();
    gc.lose_events(event.time);
    locks.clear();
  }

  void on(const Event& event, const trace::GoalChanged& change) { pool.add(event.time, change); }
  void on(const Event& event, const trace::ThroughputSampled& sample) { pool.add(event.time, sample); }
  void on(const Event& /*event*/, const trace::LimitsSet& limits) { pool.add(limits); }
  void on(const Event& /*event*/, const trace::SettingsRead& settings) { pool.add(settings); }
  void on(const Event& event, const trace::ReliefReported& report) {
    pool.add(report.limits);
    relief.add(event.time, report);
    if (capture && is_borne_out(*capture, event.time)) confirmed_at = std::max(confirmed_at, event.time);
  }
  void on(const Event& event, const trace::PauseBegan& pause) { gc.add(event.time, pause); }
  void on(const Event& event, const trace::PauseEnded& pause) { gc.add(event.time, pause); }
  void on(const Event& event, const trace::LockWaitBegan& began) {
    locks.begin(event.time, event.thread, began.wait);
  }
  void on(const Event& event, const trace::LockWaitEnded& /*ended*/) { locks.end(event.thread); }

  void on(const Event& event, const trace::RequestBegan& request) {
    routes.add(event.time, event.thread, request);
  }
  void on(const Event& /*event*/, const trace::RouteMatched& matched) { routes.add(matched); }
  void on(const Event& /*event*/, const trace::RouteFinished& finished) { routes.add(finished); }
  void on(const Event& /*event*/, const trace::RequestsActive& active) { routes.add(active); }
  void on(const Event& /*event*/, const trace::HistogramsExhausted& exhausted) { routes.add(exhausted); }
  void on(const Event& /*event*/, const trace::HandlerFound& handler) {
    routes.add(handler);
    if (capture) capture = captures.add(capture->time, last_captured, locks, routes);
  }
  void on(const Event& /*event*/, const trace::QueueRead& read) { queues.add(read); }
  void on(const Event& event, const trace::MetersTicked& /*ticked*/) {
    routes.end_tick(event.time);
    queues.end_tick();
    meters_ticked = event.time;
  }
  void on(const Event& /*event*/, const trace::MetersSwitched& /*switched*/) {
    routes.restart();
    queues.restart();
  }

  void on(const Event& event, const trace::ProcessRead& read) {
    process = read.stats;
    process_read = event.time;
    trouble.add(event.time, read.stats, pool);
    if (trouble.computes_alone()) pool.excuse_stall();
  }
  void on(const Event& event, const trace::SocketsRead& sockets) {
    queues.add(sockets);
    clients = {event.time, sockets.clients};
  }
  void on(const Event& event, const trace::ThreadsRead& threads) {
    trouble.add(threads);
    if (!capture || !capture->is_all_blocked()) return;
    const auto has_not_run = [&](trace::ThreadId worker) {
      const auto found = threads.unmoved_for.find(worker);
      return found != threads.unmoved_for.end() && found->second >= event.time - capture->time;
    };
    if (std::ranges::all_of(capture->blocked_workers, has_not_run)) confirmed_at = event.time;
  }
  void on(const Event& event, const trace::Captured& captured) {
    last_captured = captured;
    capture = captures.add(event.time, captured, locks, routes);
    confirmed_at = event.time;
    capture_failure = {};
    pool.add(event.time, capture->census);
    trouble.add(*capture);
  }
  void on(const Event& event, const trace::CaptureFailed& failed) {
    capture_failure = {event.time, failed.reason};
  }

  /// Null once it may no longer be true: it is old, or the backlog that it saw has gone.
  const Capture* true_capture(Instant now) const {
    if (!capture || now - confirmed_at > capture_stays_true || pool.drained_at() > capture->time)
      return nullptr;
    // One that found calm says nothing of a backlog that has come since.
    const bool was_calm =
        capture->census.busy.active() == capture->census.listeners && capture->census.idle > 0;
    return was_calm && pool.has_backlog(now) && pool.backlog_since() > capture->time ? nullptr : &*capture;
  }

  bool is_borne_out(const Capture& taken, Instant now) const {
    return relief.bears_out(taken.census.busy.active(), now - taken.time);
  }

  /// Where the machine has many sockets, readings are far apart. One then stands while its backlog lasts.
  std::optional<int> client_connections(Instant now) const {
    if (!clients) return std::nullopt;
    const auto& [time, count] = *clients;
    const bool backlog_lasts = pool.has_backlog(now) && pool.drained_at() < time;
    return now - time < sockets_stay_true || backlog_lasts ? std::optional(count) : std::nullopt;
  }

  bool has_fresh_meters(Instant now) const {
    return meters_ticked && now - *meters_ticked < 2 * interval + 2s;
  }

  const Duration interval;
  std::uint64_t incarnation = 0;
  Counters counters;
  Pool pool;
  ReliefReports relief;
  Gc gc;
  LockWaits locks;
  Routes routes;
  Queues queues;
  Captures captures;
  TroubleDetector trouble;

  std::optional<Instant> meters_ticked;
  std::optional<ProcessStats> process;
  Instant process_read{};
  std::optional<std::pair<Instant, int>> clients;
  trace::Captured last_captured;  ///< To be interpreted again when the line of a handler is found.
  std::optional<Capture> capture;
  Instant confirmed_at{};  ///< When the kernel or relief last showed that the capture was still true.
  std::pair<Instant, std::string> capture_failure;
};

Analysis::Analysis(Duration interval) : parts_(std::make_unique<Parts>(interval)) {}
Analysis::Analysis(Analysis&&) noexcept = default;
Analysis& Analysis::operator=(Analysis&&) noexcept = default;
Analysis::~Analysis() = default;

void Analysis::add(const Event& event) {
  std::visit([&](const auto& what) { parts_->on(event, what); }, event.what);
}

Observation Analysis::observe(Instant now) const {
  const Parts& parts = *parts_;
  Observation seen{.incarnation = parts.incarnation, .policy = "dotnet", .growth = Growth::slowly};
  parts.pool.describe(now, seen);
  parts.relief.describe(now, seen);
  seen.gc = parts.gc.describe(now, parts.counters);
  seen.own_stacks = {.wants_new = wishes(now).stacks};
  if (now - parts.capture_failure.first < capture_stays_true) seen.caveat = parts.capture_failure.second;

  if (const Capture* capture = parts.true_capture(now)) {
    seen.own_stacks->latest = capture->stacks;
    seen.workers = capture->census.busy;
    seen.dedicated_threads = capture->dedicated_threads;
    if (!seen.threads) seen.threads = capture->census.threads();
    // Workers may have ended since the capture.
    seen.workers->blocked = std::min(seen.workers->blocked, *seen.threads);
    seen.workers->running = std::min(seen.workers->running, *seen.threads - seen.workers->blocked);
  } else if (seen.threads == 0) {
    seen.workers = WorkerStates();
  }
  if (parts.has_fresh_meters(now)) {
    seen.routes = parts.routes.observations();
    seen.resources = parts.queues.resources();
  }
  seen.client_connections = parts.client_connections(now);

  seen.process = parts.process;
  if (seen.process && seen.read_at) {
    seen.process->assemblies = whole(parts.counters.value(Counter::assemblies));
    seen.process->timers = whole(parts.counters.value(Counter::timers));
    seen.process->lock_contentions = whole(parts.counters.value(Counter::lock_contentions));
  }
  if (!seen.read_at) seen.read_at = seen.process ? parts.process_read : now;
  return seen;
}

Wishes Analysis::wishes(Instant now) const {
  const Parts& parts = *parts_;
  const Capture* capture = parts.true_capture(now);
  const bool has_backlog = parts.pool.has_backlog(now);
  const bool has_pile = parts.has_fresh_meters(now) &&
                        std::ranges::any_of(parts.routes.observations(), &RouteObservation::piles_up);
  const bool lacks_route = capture != nullptr && capture->lacks_route;
  // The sampler would only wait for the collector.
  const bool is_collecting = parts.gc.paused_for(now) > 100ms;
  const bool is_long_calm = !has_backlog && parts.pool.drained_at() < now - 10s;
  const bool is_relief_blind =
      parts.relief.carries_load(now) && (capture == nullptr || !parts.is_borne_out(*capture, now));
  return {.stacks =
              !is_collecting && (is_relief_blind || parts.trouble.wants_stacks(now, parts.pool, parts.locks)),
          .stacks_past_budget = is_relief_blind,
          .stacks_at_leisure = capture != nullptr && is_long_calm && !is_relief_blind &&
                               !capture->lacks_holder && parts.trouble.has_seen_blocking_for(now, 5s),
          .meters = lacks_route || has_pile || (parts.trouble.has_connection_surge(now) && !has_backlog),
          .sockets = has_backlog || parts.pool.has_grown_for_blocking(now) ||
                     (parts.has_fresh_meters(now) && parts.queues.has_http_calls()),
          .request_starts = lacks_route,
          .lock_events = capture != nullptr && capture->lacks_holder,
          .handlers = parts.routes.without_handler()};
}

std::shared_ptr<const Stacks> Analysis::last_stacks() const {
  return parts_->capture ? parts_->capture->stacks : nullptr;
}
bool Analysis::has_fresh_counters(Instant now) const { return parts_->pool.has_fresh_tick(now); }
std::optional<std::int64_t> Analysis::jitted_methods() const {
  return whole(parts_->counters.value(Counter::jitted_methods));
}

}  // namespace poolwatch::dotnet::analysis
