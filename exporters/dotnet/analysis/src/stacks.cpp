#include "stacks.hpp"

#include <algorithm>

#include "grouping.hpp"

namespace poolwatch::dotnet::analysis {
namespace {

using namespace std::chrono_literals;

void count_worker(Capture& capture, const SeenThread& worker) {
  constexpr Duration longest_passing_wait = 10s;
  Census& census = capture.census;
  if (worker.is_idle()) {
    ++census.idle;
    return;
  }
  capture.lacks_route |= !worker.stack->inlined_handler.empty() && worker.place.lane.empty();
  if (!worker.wait) {
    ++census.busy.running;
    if (!worker.place.site && worker.stack->inlined_handler.empty()) ++census.in_passing;
    return;
  }
  ++census.busy.blocked;
  capture.blocked_workers.push_back(worker.id);
  if (worker.work() == Work::listener) {
    ++census.listeners;
    return;
  }
  if (worker.work() == Work::awaited)
    capture.longest_awaited_wait = std::max(capture.longest_awaited_wait, std::optional(worker.unmoved_for));
  capture.has_passing_wait |= worker.unmoved_for < longest_passing_wait;
  // A wait whose frames tell no kind may be one for a lock.
  const auto& holder = worker.wait->holder_thread;
  capture.lacks_holder |=
      (worker.waits_for(WaitKind::lock) || !worker.stack->wait.kind) && (!holder || holder->is_probable);
}

/// The workers that help with a Parallel loop have no frame of the method that began it, and its body may
/// have left none. They are at the same line as a thread that runs the loop and waits alike, if that line is
/// the only one.
void place_loop_helpers(std::vector<SeenThread>& threads) {
  const auto is_in_loop = [](const SeenThread& thread) {
    return thread.wait && thread.wait->detail == WaitDetail::parallel_loop;
  };
  std::map<std::optional<WaitKind>, std::set<Site>> sites;
  for (const SeenThread& thread : threads) {
    if (is_in_loop(thread) && thread.place.site) sites[thread.wait->kind].insert(*thread.place.site);
  }
  for (SeenThread& thread : threads) {
    if (!is_in_loop(thread) || thread.place.site) continue;
    if (const auto& known = sites[thread.wait->kind]; known.size() == 1) thread.place.site = *known.begin();
  }
}

/// Those that need a type wait for its static constructor, with no frame or event that says so.
void find_waits_for_static_constructor(std::vector<SeenThread>& threads) {
  const auto constructs = [](const SeenThread& thread) {
    return thread.wait && std::ranges::any_of(thread.stack->frames, [](const trace::Frame& frame) {
             return frame.site.function.ends_with("..cctor");
           });
  };
  if (std::ranges::none_of(threads, constructs)) return;
  for (SeenThread& thread : threads) {
    if (!thread.wait || thread.wait->kind || constructs(thread)) continue;
    const trace::Frame& innermost = thread.stack->frames.front();
    const std::string& function = innermost.site.function;
    if (innermost.author >= trace::Author::generated || function.starts_with("InitHelpers.") ||
        function.starts_with("StaticsHelpers."))
      thread.wait->kind = WaitKind::lock;
  }
}

}  // namespace

Capture Captures::add(trace::Instant time, const trace::Captured& captured, const LockWaits& locks,
                      Routes& routes) {
  std::map<const trace::Frames*, std::shared_ptr<const ThreadStack>> stacks;  // Many threads share a few.
  std::vector<SeenThread> threads;
  for (const trace::CapturedThread& thread : captured.threads) {
    auto& stack = stacks[thread.frames.get()];
    if (!stack) stack = std::make_shared<const ThreadStack>(*thread.frames);
    SeenThread& seen = threads.emplace_back(
        SeenThread{.id = thread.id,
                   .stack = stack,
                   .is_worker = is_worker(thread, *stack),
                   .unmoved_for = std::max(thread.unmoved_for, locks.waited(thread.id, time)),
                   .place = {.site = stack->site}});
    if (seen.is_idle()) continue;
    seen.lock = thread.lock ? thread.lock : locks.wait_of(thread.id, time);
    seen.is_owner_in_doubt = seen.lock && !thread.lock && locks.is_owner_in_doubt(seen.lock->lock);
    if (stack->is_parked || seen.lock || thread.motion == trace::Motion::asleep) seen.wait = stack->wait;
    if (stack->began_request && !stack->inlined_handler.empty())
      routes.learn_route(stack->inlined_handler, thread.id, time);
  }
  for (SeenThread& thread : threads) {
    if (!thread.stack->inlined_handler.empty())
      thread.place = routes.place_of(thread.stack->inlined_handler, thread.stack->inlined_callee);
  }
  place_loop_helpers(threads);
  find_waits_for_static_constructor(threads);
  settle_lock_waits(threads);

  auto deadlocks = find_holders(threads);
  Capture capture{.time = time,
                  .stacks = std::make_shared<const Stacks>(
                      Stacks{group_threads(threads), std::move(deadlocks), captured.wall_time})};
  was_worker_.clear();
  for (const SeenThread& thread : threads) {
    was_worker_[thread.id] = thread.is_worker;
    if (thread.is_worker) count_worker(capture, thread);
    if (!thread.is_worker && thread.place.site) ++capture.dedicated_threads;
  }
  return capture;
}

bool Captures::is_worker(const trace::CapturedThread& thread, const ThreadStack& stack) const {
  if (!thread.is_cut || stack.is_of_pool) return stack.is_of_pool;
  const auto known = was_worker_.find(thread.id);
  return known != was_worker_.end() ? known->second : thread.has_worker_name.value_or(true);
}

void Captures::settle_lock_waits(std::vector<SeenThread>& threads) {
  constexpr std::size_t most_statements = 1000;
  if (lock_statements_.size() > most_statements) lock_statements_.clear();
  const auto statement_of = [](const SeenThread& thread) { return thread.stack->frames.front().site; };
  for (SeenThread& thread : threads) {
    if (!thread.lock) continue;
    if (!thread.wait->kind) lock_statements_.insert(statement_of(thread));
    // Otherwise it had left that wait, or not yet begun it, when its stack was taken.
    if (thread.wait->kind && thread.wait->kind != WaitKind::lock) thread.lock.reset();
  }
  for (SeenThread& thread : threads) {
    if (!thread.wait || thread.wait->kind) continue;
    thread.wait->kind = lock_statements_.contains(statement_of(thread)) ? WaitKind::lock : WaitKind::other;
  }
}

}  // namespace poolwatch::dotnet::analysis
