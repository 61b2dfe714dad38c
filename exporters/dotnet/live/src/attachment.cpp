#include "attachment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "live/settings.hpp"
#include "proc/proc.hpp"
#include "process/connections.hpp"
#include "shared_budget.hpp"

namespace poolwatch::dotnet::live {

using namespace std::chrono_literals;

Attachment::Attachment(Process process, WatchOptions options)
    : process_(std::move(process)),
      options_(std::move(options)),
      version_(runtime_version(process_)),
      capturer_(process_, major_of(version_), options_),
      analysis_(options_.interval),
      counters_(process_, major_of(version_), options_, inbox_),
      runtime_(process_, inbox_, [this](trace::Instant time, const trace::Method& method) {
        capturer_.note_new_code(time, method);
      }) {
  inbox_.add(read_pool_settings(process_));
}

template <class Reader>
auto Attachment::with_analysis(const Reader& reader) {
  const std::scoped_lock lock(mutex_);
  for (const trace::Event& event : inbox_.take()) {
    if (options_.on_event) options_.on_event(event);
    analysis_.add(event);
  }
  return reader(std::as_const(analysis_));
}

void Attachment::wait_for_first_tick() {
  // Another tool's ticks may be far apart, so we hardly wait for those.
  const trace::Instant deadline = now() + (counters_.is_only_listening() ? 1200ms : 2500ms);
  while (!counters_.has_ticked() && !is_over() && now() < deadline) std::this_thread::sleep_for(10ms);
}

Observation Attachment::observe() {
  if (!std::exchange(has_waited_for_tick_, true)) wait_for_first_tick();
  const auto observe_now = [](const analysis::Analysis& analysis) { return analysis.observe(now()); };
  const auto is_blind = [](const Observation& seen) { return !seen.queued && !seen.workers; };

  if (auto threads = capturer_.read_threads()) inbox_.add(*std::move(threads));
  Observation seen = with_analysis(observe_now);
  const bool is_collecting = seen.gc && seen.gc->longest_pause > 500ms;
  if (!seen.queued) {
    require_awake(process_);
    if (const auto stats = proc::read_process(process_.pid)) inbox_.add(trace::ProcessRead{*stats});
    if (is_blind(seen) && !is_collecting) capture();
    seen = with_analysis(observe_now);
  }
  if (is_blind(seen) && !is_collecting) {
    throw AttachError(fmt::format("{} sends no counters, and gives no stacks just now. It may be frozen",
                                  process_.title()));
  }
  // The runtime starts no session during a collection, and we would hang with it.
  if (!is_collecting)
    grant(with_analysis([](const auto& analysis) { return analysis.wishes(now()); }),
          seen.completed.value_or(completed_));

  seen.runtime = version_;
  seen.routes_are_kept = options_.keeps_meters;
  seen.own_stacks->wants_new |= options_.is_one_look && !is_collecting;
  if (seen.caveat.empty() && major_of(version_) > newest_runtime)
    seen.caveat = fmt::format("poolwatch is not tested with .NET {}, so check what it says.", version_);
  return seen;
}

bool Attachment::keeps_meter_window_open(bool is_wished, std::uint64_t completed) {
  // Two ticks after the one that begins the counts.
  const Duration window = 3 * options_.interval + 500ms;
  constexpr Duration cost_for_each_item = 4us;
  const std::uint64_t items = completed - std::min(completed, std::exchange(completed_, completed));
  if (now() < meters_until_)
    meter_time_.spend(now(), cost_for_each_item * std::min<std::uint64_t>(items, 10'000'000));
  if (is_wished && meter_time_.allows(now())) meters_until_ = now() + window;
  return now() < meters_until_;
}

void Attachment::read_sockets() {
  // Among many targets, readings thin out as an incident goes on. The analysis keeps the last.
  const Duration gap_among_many = std::clamp<Duration>(now() - backlog_began_, 5s, 30s);
  SharedBudget& shared = SharedBudget::of_all_targets();
  if (!socket_time_.allows(now())) return;
  if (now() - sockets_read_at_ < gap_among_many && shared.is_overdrawn(now())) return;
  sockets_read_at_ = now();
  const auto read = [&] { return read_connections(process_.pid); };
  if (auto sockets = shared.spend_cpu_on(now(), [&] { return socket_time_.spend_cpu_on(now(), read); }))
    inbox_.add(*std::move(sockets));
}

void Attachment::grant(const analysis::Wishes& wishes, std::uint64_t completed) try {
  if (wishes.sockets) read_sockets();
  if (!wishes.sockets || wishes.meters) backlog_began_ = now();
  runtime_.keep_up(wishes.lock_events);
  const bool has_window = keeps_meter_window_open(wishes.meters, completed);
  counters_.keep_up(has_window);
  if (!has_window || !wishes.request_starts) {
    if (request_starts_) {
      request_starts_.reset();
      inbox_.add({.time = now(), .what = trace::EventsLost{}}, trace::Stream::requests);
    }
  } else if (!request_starts_) {
    request_starts_.emplace(
        process_, Purpose::events, std::vector{trace::request_starts()}, [this](trace::Event event) {
          if (event.as<trace::RequestBegan>() != nullptr || event.as<trace::EventsLost>() != nullptr)
            inbox_.add(std::move(event), trace::Stream::requests);
        });
  }
} catch (...) {
  is_broken_ = true;
  throw;
}

void Attachment::capture() try {
  const auto methods = with_analysis([](const auto& analysis) { return analysis.jitted_methods(); });
  const analysis::Wishes wishes = with_analysis([](const auto& analysis) { return analysis.wishes(now()); });
  Urgency urgency = wishes.stacks_past_budget ? Urgency::past_budget : Urgency::usual;
  if (wishes.stacks_at_leisure && !options_.is_one_look) urgency = Urgency::at_leisure;
  const auto take = [&] { return capturer_.capture(methods, urgency); };
  if (auto captured = SharedBudget::of_all_targets().spend_cpu_on(now(), take))
    inbox_.add(*std::move(captured), trace::Stream::counters);
  for (const auto& wanted :
       with_analysis([](const auto& analysis) { return analysis.wishes(now()).handlers; })) {
    if (const auto site = capturer_.find_handler(wanted.route, wanted.callee))
      inbox_.add(trace::HandlerFound{wanted.route, wanted.callee, *site});
  }
} catch (const AttachError& error) {
  inbox_.add(trace::CaptureFailed{fmt::format("No line is known, since {}.", error.what())});
  throw;
}

std::optional<Stacks> Attachment::capture_stacks() {
  capture();
  const auto stacks = with_analysis([](const auto& analysis) { return analysis.last_stacks(); });
  return stacks ? std::optional(*stacks) : std::nullopt;
}

}  // namespace poolwatch::dotnet::live
