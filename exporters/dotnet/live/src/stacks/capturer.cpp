#include "stacks/capturer.hpp"

#include <algorithm>
#include <thread>

#include "ipc/session.hpp"
#include "proc/proc.hpp"
#include "process/settings.hpp"
#include "trace/pdb.hpp"

namespace poolwatch::dotnet {
namespace {

using namespace std::chrono_literals;

/// Besides its pause, a capture costs the process two threads and a few milliseconds.
constexpr auto least_between_captures = 1500ms;
/// A starved pool adds a worker about once a second, and that worker begins a request.
constexpr auto request_window = 1200ms;
/// Stopping a session waits for the runtime's timer, which costs it nothing.
constexpr auto flush_period = 100ms;

Rest rest_between(const WorkerThread& before, const WorkerThread& after) {
  // One that waits for the garbage collector is asleep too, but works in between.
  if (!before.is_asleep || !after.is_asleep || before.cpu_ticks != after.cpu_ticks) return Rest::none;
  return before.may_be_on_lock && after.may_be_on_lock ? Rest::on_futex : Rest::elsewhere;
}

}  // namespace

std::optional<Capture> Capturer::capture(const WorkerThreads& known) {
  if (Clock::now() < next_capture_ || !pauses_.allows(Clock::now())) return std::nullopt;
  next_capture_ = Clock::now() + least_between_captures;
  std::optional<Capture> plain = sample(known, nullptr);

  const Clock::time_point now = Clock::now();
  if (!plain || !lacks_a_path_ || !pauses_.allows(now) || !request_tracing_.allows(now)) return plain;
  request_tracing_.spend(now, request_window);
  RequestLog requests;
  const Session session(process_, Purpose::events, RequestLog::providers(),
                        [&](const Event& event) { requests.add(event); });
  std::this_thread::sleep_for(request_window);
  std::optional<Capture> traced = sample(known, &requests);
  return traced ? traced : plain;
}

std::optional<Capture> Capturer::sample(const WorkerThreads& known, const RequestLog* requests) {
  const WorkerThreads before = read_workers(process_.pid, known);
  Capture capture{.time = Clock::now()};
  const Round round = take_round();
  const WorkerThreads after = read_workers(process_.pid, before);
  // With frames missing, the site would be some caller's.
  if (!learn_addresses(round, after)) return std::nullopt;

  std::vector<SeenWorker> workers;
  for (const auto& [thread, sample] : round.by_thread()) {
    const auto first = before.find(thread);
    const auto last = after.find(thread);
    const Rest rest =
        first != before.end() && last != after.end() ? rest_between(first->second, last->second) : Rest::none;
    WorkerStack stack(symbols_->frames(sample.addresses), rest);
    if (!stack.is_of_pool && last == after.end()) continue;

    ++(stack.is_idle ? capture.idle : stack.wait ? capture.busy.blocked : capture.busy.running);
    if (requests != nullptr && stack.began_request && !stack.inlined_handler.empty()) {
      if (const auto path = requests->path_on(thread, sample.time))
        paths_.emplace(stack.inlined_handler, *path);
    }
    const auto unmoved_for =
        rest != Rest::none ? std::max(capture.time - last->second.unmoved_since, {}) : 0s;
    workers.push_back({.stack = std::move(stack), .unmoved_for = unmoved_for});
  }
  symbols_->close_files();

  lacks_a_path_ = false;
  for (SeenWorker& worker : workers) {
    const auto path = paths_.find(worker.stack.inlined_handler);
    if (path != paths_.end()) worker.request_path = path->second;
    lacks_a_path_ |= path == paths_.end() && !worker.stack.inlined_handler.empty() && worker.stack.wait;
  }
  capture.stacks = group_workers(workers);
  return capture;
}

Round Capturer::take_round() {
  // Each millisecond is one more round, and so one more pause. On a crowded machine the profiler starts late.
  for (const auto time : {2ms, 10ms, 50ms}) {
    Round round;
    Session session(process_, Purpose::stacks, Round::providers(),
                    [&](const Event& event) { round.add(event); });
    std::this_thread::sleep_for(time);
    try {
      session.stop();
    } catch (...) {
      pauses_.spend(Clock::now(), flush_period);  // What it cost is unknown.
      throw;
    }
    pauses_.spend(Clock::now(), round.pause());
    if (!round.by_thread().empty()) return round;
  }
  throw AttachError(process_.title() + " gave no stacks");
}

bool Capturer::learn_addresses(const Round& round, const WorkerThreads& workers) {
  std::vector<std::uint64_t> addresses;
  for (const auto& [thread, sample] : round.by_thread()) {
    if (workers.contains(thread))
      addresses.insert(addresses.end(), sample.addresses.begin(), sample.addresses.end());
  }
  const auto is_known = [&](std::uint64_t address) {
    return symbols_->knows(address) || stubs_.contains(address);
  };
  if (symbols_ && std::ranges::all_of(addresses, is_known)) return true;

  const Clock::time_point start = Clock::now();
  if (!rundowns_.allows(start)) return false;
  rundowns_.spend(start, flush_period / 2);  // Also if it fails.
  CodeMap code;
  // A session needs a provider. One that does not exist sends nothing.
  Session(process_, Purpose::rundown, {{"Poolwatch-Rundown"}}, [&](const Event& event) {
    code.add(event);
  }).stop();
  rundowns_.spend(start, std::max<Clock::duration>(Clock::now() - start - flush_period, 0s));

  symbols_.emplace(
      std::move(code), read_package_assemblies(process_),
      [this](const std::filesystem::path& path) { return read_file(process_.file(path), most_pdb_bytes); });
  for (const std::uint64_t address : addresses) {
    if (!symbols_->knows(address)) stubs_.insert(address);
  }
  return true;
}

}  // namespace poolwatch::dotnet
