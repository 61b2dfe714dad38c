#include "stacks/capturer.hpp"

#include <algorithm>
#include <thread>
#include <tuple>
#include <utility>

#include "analysis/thread_stack.hpp"
#include "live/session.hpp"
#include "shared_budget.hpp"

namespace poolwatch::dotnet::live {
namespace {

using namespace std::chrono_literals;

/// Besides its pause, a capture costs the process two threads and a few milliseconds.
constexpr Duration least_between_captures = 1500ms;
/// With this, the next capture still comes within the 4.5 s for which the analysis trusts the last.
constexpr Duration delay_among_many = 1s;

bool has_slept(const KernelThread& before, const KernelThread& after, Duration between) {
  // One that waits for the garbage collector is asleep too, but works in between.
  constexpr int idle_for_each_part_busy = 10;
  const Duration used = after.cpu_time.value_or(Duration()) - before.cpu_time.value_or(Duration());
  return before.is_asleep && after.is_asleep && used * idle_for_each_part_busy < between;
}

}  // namespace

std::optional<trace::Event> Capturer::capture(std::optional<std::int64_t> jitted_methods, Urgency urgency) {
  std::unique_lock lock(mutex_);
  const bool is_in_budget = pauses_.allows(now()) && own_time_.allows(now());
  if (now() < next_capture_ || (!is_in_budget && urgency != Urgency::past_budget)) return std::nullopt;
  next_capture_ = now() + (is_in_budget ? 1 : 2) * least_between_captures;
  if (is_in_budget && SharedBudget::of_all_targets().is_overdrawn(now())) next_capture_ += delay_among_many;
  if (urgency == Urgency::at_leisure) {
    const std::chrono::milliseconds delay(std::uniform_int_distribution(0, 999)(random_));
    lock.unlock();
    std::this_thread::sleep_for(delay);
    lock.lock();
  }
  const auto budgets_before = std::pair(pauses_, own_time_);
  namer_.require_a_way(jitted_methods);
  Look seen = look();
  // A capture past the budget is not charged, or the debt would leave us without stacks long after relief.
  if (!is_in_budget) std::tie(pauses_, own_time_) = budgets_before;
  // With frames missing, the site would be some caller's.
  if (!namer_.learn(seen.round, jitted_methods)) return std::nullopt;

  read_locks(seen);

  trace::Captured captured{.wall_time = std::chrono::system_clock::now() - (now() - seen.round.time())};
  for (const auto& [id, sample] : seen.round.by_thread())
    captured.threads.push_back(describe(id, sample, seen));
  namer_.symbols().close_files();
  return trace::Event{.time = seen.round.time(), .what = std::move(captured)};
}

Capturer::Look Capturer::look() {
  constexpr Duration unknown_pause = 100ms;
  // Each millisecond is one more round, and so one more pause. On a crowded machine the sampler starts late.
  for (const Duration time : {2ms, 10ms, 50ms}) {
    Look seen{.before = read_kernel_threads()};
    const trace::Instant began = now();
    Session session(process_, Purpose::stacks, {trace::sampler(), trace::runtime_events(trace::gc_keyword)},
                    [&](const trace::Event& event) { seen.round.add(event); });
    std::this_thread::sleep_for(time);
    try {
      session.stop([&] {
        seen.after = read_kernel_threads();
        seen.between = now() - began;
      });
    } catch (...) {
      pauses_.spend(now(), unknown_pause);
      throw;
    }
    pauses_.spend(now(), seen.round.pause());
    if (seen.round.has_lost_events()) throw AttachError(process_.title() + " did not send all of its stacks");
    if (!seen.round.by_thread().empty()) return seen;
  }
  throw AttachError(process_.title() + " gave no stacks");
}

void Capturer::read_locks(Look& look) {
  // Threads with one stack nearly always wait for one lock, and a deadlock has few members.
  constexpr int most_for_each_stack = 16;
  std::map<std::size_t, int> read_by_stack;
  for (const auto& [id, sample] : look.round.by_thread()) {
    const auto thread = look.after.find(id);
    if (thread == look.after.end() || !thread->second.is_asleep || sample.has_moved) continue;
    if (++read_by_stack[sample.stack->hash] > most_for_each_stack) continue;
    const analysis::ThreadStack stack(*namer_.symbols().frames(*sample.stack));
    const bool is_idle = stack.frames.empty() || (stack.is_of_pool && !stack.is_in_item);
    if (is_idle || stack.wait.kind.value_or(WaitKind::lock) != WaitKind::lock) continue;
    if (const auto wait = locks_.wait_of(thread->second.task)) look.locks[id] = {wait->lock, wait->owner};
  }
}

std::optional<Site> Capturer::find_handler(const std::string& route, const std::string& callee) {
  const std::scoped_lock lock(mutex_);
  const bool is_new = handlers_looked_up_.emplace(route, callee).second;
  const auto handler = is_new ? namer_.symbols().handler_of(route, callee) : std::nullopt;
  return handler ? std::optional(handler->site) : std::nullopt;
}

trace::CapturedThread Capturer::describe(trace::ThreadId id, const Round::Sample& sample, const Look& look) {
  trace::CapturedThread thread{
      .id = id, .frames = namer_.symbols().frames(*sample.stack), .is_cut = sample.stack->is_cut()};
  const auto before = look.before.find(id);
  const auto after = look.after.find(id);
  if (after == look.after.end()) return thread;
  if (const auto lock = look.locks.find(id); lock != look.locks.end()) thread.lock = lock->second;
  thread.has_worker_name = after->second.has_worker_name;
  if (before == look.before.end() || sample.has_moved ||
      !has_slept(before->second, after->second, look.between))
    return thread;
  thread.motion = trace::Motion::asleep;
  thread.unmoved_for = std::max(look.round.time() - after->second.unmoved_since, Duration());
  return thread;
}

KernelThreads Capturer::read_kernel_threads() {
  threads_read_at_ = now();
  return own_time_.spend_cpu_on(now(), [&] { return threads_.read(); });
}

std::optional<trace::ThreadsRead> Capturer::read_threads() {
  constexpr Duration between_readings = 3s;
  constexpr Duration longest_idle = 22s;  // An idle worker ends after 20 s.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || now() - threads_read_at_ < between_readings || !own_time_.allows(now())) return std::nullopt;
  // With no capture to confirm, a reading tells nothing new before some worker can have become old.
  const bool has_lately_captured = next_capture_ != trace::Instant() && now() - next_capture_ < 1min;
  if (!has_lately_captured && now() < next_calm_reading_) return std::nullopt;
  next_calm_reading_ = now() + 3 * between_readings;
  trace::ThreadsRead read;
  for (const auto& [id, thread] : read_kernel_threads()) {
    const Duration unmoved_for = thread.is_asleep ? now() - thread.unmoved_since : Duration();
    read.unmoved_for[id] = unmoved_for;
    if (!thread.has_worker_name) continue;
    read.has_old_worker |= unmoved_for > longest_idle;
    next_calm_reading_ = std::min(next_calm_reading_, now() + longest_idle - unmoved_for);
  }
  return read;
}

}  // namespace poolwatch::dotnet::live
