#include "counter_feed.hpp"

#include <thread>

#include "proc/proc.hpp"
#include "process/starting.hpp"
#include "process/threads.hpp"

namespace poolwatch::dotnet::live {
namespace {

using namespace std::chrono_literals;

/// It runs while any tool reads meters.
constexpr std::string_view meter_thread = "MetricsEventSource CollectWorker";
/// It begins with the first reader of EventCounters, and sleeps for good while there is none.
constexpr std::string_view event_counter_thread = ".NET Counter Poller";

}  // namespace

CounterFeed::CounterFeed(const Process& process, int major_version, const WatchOptions& options, Inbox& inbox)
    : process_(process),
      options_(options),
      inbox_(inbox),
      has_pool_from_meters_(major_version >= 9),
      has_request_meters_(options.keeps_meters || options.is_one_look),
      last_sign_of_life_(now()) {
  wait_until_started(process_);
  open_meters();
  if (has_pool_from_meters_ && thread_appears(meter_thread)) return;
  has_pool_from_meters_ = false;
  open_event_counters();
  if (!thread_appears(event_counter_thread)) {
    // A runtime notices that we have left only when it has something to write.
    if (meters_) meters_->stop();
    if (event_counters_) event_counters_->stop();
    throw AttachError(process_.title() +
                      " sends no counters. If it was trimmed, build it with EventSourceSupport set to true");
  }
}

bool CounterFeed::thread_appears(std::string_view name) const {
  // The runtime has started the thread by the time that it answers, but the thread names itself.
  for (const trace::Instant deadline = now() + 500ms; now() < deadline; std::this_thread::sleep_for(10ms)) {
    if (has_pool_counters_ || is_over() || find_thread(process_.pid, name)) return true;
  }
  return false;
}

void CounterFeed::open_meters() {
  // An instrument stays on until the last reader has left, so a change takes a new session.
  if (meters_) meters_->stop();
  meters_.reset();
  inbox_.add(trace::MetersSwitched{});
  if (!has_pool_from_meters_ && !has_request_meters_) return;

  trace::MeterChoice choice{.has_pool = has_pool_from_meters_, .has_requests = has_request_meters_};
  has_joined_meters_ = find_thread(process_.pid, meter_thread).has_value();
  if (!has_joined_meters_) {
    constexpr int histograms_of_dotnet_counters = 10;
    constexpr int histograms_for_all_routes = 200;
    choice.settings = {options_.interval,
                       options_.keeps_meters ? histograms_for_all_routes : histograms_of_dotnet_counters};
  } else if (!options_.keeps_meters) {
    if (!has_pool_from_meters_) return;
    choice.has_pool = choice.has_requests = false;  // We listen, and ask for no instrument.
  }
  are_meters_refused_ = false;
  last_sign_of_life_ = now();
  meters_.emplace(process_, Purpose::events, std::vector{trace::meters(choice)},
                  [this](trace::Event event) { take(std::move(event)); });
}

bool CounterFeed::may_ask_for_event_counters() const {
  // dotnet-monitor reads every 5 s, and readers inside the process as seldom as every minute.
  constexpr Duration longest_usual_interval = 6s;
  constexpr Duration longest_interval = 65s;
  const auto thread = find_thread(process_.pid, event_counter_thread);
  if (!thread) return true;
  const auto is_unused = sleeps_for_good(process_.pid, *thread);
  const Duration listened = now() - listening_since_.value_or(now());
  return is_unused == true || listened > (is_unused ? longest_interval : longest_usual_interval);
}

void CounterFeed::open_event_counters() {
  const bool asks = may_ask_for_event_counters();
  listening_since_ = asks ? std::nullopt : std::optional(now());
  has_pool_counters_ = false;
  event_counters_.emplace(
      process_, Purpose::events,
      std::vector{trace::event_counters(asks ? std::optional(options_.interval) : std::nullopt)},
      [this](trace::Event event) { take(std::move(event)); });
}

void CounterFeed::keep_up(bool wants_request_meters) {
  // The tool that we joined may not have asked for the runtime's meter.
  const Duration patience = has_joined_meters_ ? 3s : 3 * options_.interval + 30s;
  const bool gives_up_meters = has_pool_from_meters_ &&
                               (are_meters_refused_ || now() - last_sign_of_life_.load() > patience) &&
                               (has_joined_meters_ || !has_pool_counters_);
  wants_request_meters |= options_.keeps_meters || options_.is_one_look;
  if (gives_up_meters || wants_request_meters != has_request_meters_) {
    has_pool_from_meters_ &= !gives_up_meters;
    has_request_meters_ = wants_request_meters;
    open_meters();
  }
  if (gives_up_meters || (listening_since_ && !has_pool_counters_ && may_ask_for_event_counters()))
    open_event_counters();
}

bool CounterFeed::is_over() const {
  return (meters_ && meters_->is_over()) || (event_counters_ && event_counters_->is_over());
}

bool CounterFeed::is_only_listening() const {
  return has_pool_from_meters_ ? has_joined_meters_ : listening_since_.has_value();
}

void CounterFeed::take(trace::Event event) {
  const trace::Instant time = event.time;
  const auto* read = event.as<trace::CounterRead>();
  const std::optional counter = read != nullptr ? std::optional(read->counter) : std::nullopt;
  if (event.as<trace::MetersRefused>() != nullptr) are_meters_refused_ = true;
  inbox_.add(std::move(event), trace::Stream::counters);

  if (counter == trace::Counter::jitted_methods) has_method_count_ = true;
  if (counter != trace::Counter::completed) return;
  // Read at the tick, so that all rates are of one span.
  if (auto stats = proc::read_process(process_.pid)) {
    stats->open_descriptors = proc::count_open_descriptors(process_.pid);
    inbox_.add({.time = time, .what = trace::ProcessRead{*stats}}, trace::Stream::counters);
  }
  last_sign_of_life_ = now();
  has_pool_counters_ = true;
}

}  // namespace poolwatch::dotnet::live
