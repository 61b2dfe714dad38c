#include "dotnet_advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "cures.hpp"
#include "diagnosis/dotnet_cure.hpp"
#include "diagnosis/phrases.hpp"
#include "dotnet_demand.hpp"
#include "remarks.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::diagnosis {
namespace {

std::string_view on_more_threads(const WaitsFor& wait) {
  // Each worker may have a semaphore of its own, as a signal.
  if (wait.kind == WaitKind::permit && !wait.holder && !wait.detail)
    return "If they all wait for one semaphore, more threads will not help.";
  return "More threads will not help: they would queue there too.";
}

std::string cure_for_queue(const WaitsFor& wait) {
  if (wait.detail == WaitDetail::standard_output) {
    return "Standard output is full: whatever reads it is too slow, or has stopped. Fix that reader or write "
           "less, and let the console logger drop lines, with QueueFullMode set to DropWrite.";
  }
  if (wait.detail == WaitDetail::connection_pool) {
    return "The database's connection pool is exhausted. Dispose of each connection as soon as its query "
           "ends, open it with await OpenAsync(), and raise the pool's size only if the database can take "
           "more.";
  }
  std::string general = as_command(cure(wait.kind, SourceKind::dotnet));
  if (!wait.holder || wait.kind != WaitKind::lock) return general;
  const bool is_probable = wait.holder_thread && wait.holder_thread->is_probable;
  return fmt::format("The lock is {}held in {}. {}", is_probable ? "probably " : "", phrase(*wait.holder),
                     general);
}

std::string cure_for_call(const WaitsFor& wait) {
  if (wait.detail == WaitDetail::parallel_loop) {
    return "This Parallel loop takes every worker that it can get, and its body blocks them. Use await "
           "Parallel.ForEachAsync with a body that awaits, or set MaxDegreeOfParallelism.";
  }
  if (wait.detail == WaitDetail::native_call)
    return "Move this native call to a thread of its own (TaskCreationOptions.LongRunning).";
  if (wait.library_call) {
    return fmt::format(
        "The wait is inside {}. Await that library's async method in its place or, if it has none, "
        "call it on a thread of its own.",
        phrase(*wait.library_call));
  }
  return as_command(cure(wait.kind, SourceKind::dotnet));
}

std::string cure_for_blocking(const Evidence& evidence) {
  if (evidence.blames_listeners) {
    return "Give these listeners threads of their own, with new Thread or TaskCreationOptions.LongRunning: "
           "each keeps a worker for as long as it runs.";
  }
  return cure_for_call(evidence.culprit ? evidence.culprit->waits_for.value_or(WaitsFor()) : WaitsFor());
}

/// Empty unless several lines call the site, or its callers must become async with it.
std::string callers_sentence(const Evidence& evidence) {
  constexpr std::size_t most_named = 3;
  if (!evidence.culprit) return "";
  const std::vector<Caller>& callers = evidence.culprit->callers;
  if (callers.empty() || (callers.size() == 1 && evidence.kind_of_wait() != WaitKind::task)) return "";
  int all = 0;
  for (const Caller& caller : callers) all += caller.count;
  std::vector<std::string> named;
  for (const Caller& caller : std::span(callers).first(std::min(callers.size(), most_named))) {
    const std::string share = fmt::format(" for {:.0f}%", 100.0 * caller.count / all);
    named.push_back(phrase(caller.site) + (callers.size() > 1 ? share : ""));
  }
  return fmt::format(" It is called from {}.", fmt::join(named, ", "));
}

/// A maximum that was set in code shows only in how the pool behaves, and with slow items it may never show.
bool may_be_at_unknown_maximum(const Evidence& evidence) {
  constexpr std::chrono::seconds long_enough_to_grow{5};
  const Observation& pool = evidence.last().pool;
  return !pool.max_threads && pool.threads && evidence.first().pool.threads == pool.threads &&
         evidence.last().time - evidence.first().time >= long_enough_to_grow;
}

Advice minimum_for_now(const Evidence& evidence) {
  constexpr double nearly_full_cpu_percent = 85;
  const Observation& pool = evidence.last().pool;
  if (evidence.last().cpu_percent >= nearly_full_cpu_percent)
    return {" A higher minimum would not carry this load, since the processors are nearly full."};
  if (evidence.culprit && evidence.culprit->waits_for &&
      evidence.culprit->waits_for->detail == WaitDetail::parallel_loop)
    return {" A higher minimum may not help, since the loop takes those workers too."};
  const std::optional<Demand> demand = estimate_dotnet_demand(evidence);
  if (!demand) return {};

  const std::int64_t threads = std::max<std::int64_t>(
      demand->threads, pool.max_threads <= pool.threads ? pool.max_threads.value_or(0) + 1 : 0);
  std::string setting = fmt::format("DOTNET_ThreadPool_ForceMinWorkerThreads={:#x}", threads);
  // The runtime ignores a minimum above its maximum.
  if (pool.max_threads && threads > *pool.max_threads)
    setting += fmt::format(" DOTNET_ThreadPool_ForceMaxWorkerThreads={:#x}", threads);
  std::string caveat;
  if (may_be_at_unknown_maximum(evidence)) {
    caveat = fmt::format(
        " The pool has had {} for {}: if the service calls ThreadPool.SetMaxThreads, raise that maximum too.",
        text::counted(*pool.threads, "thread"), text::spoken(evidence.last().time - evidence.first().time));
  }
  return {
      fmt::format(" For now, a minimum of {} would carry this load: start the service with {} (relief cannot "
                  "raise a minimum that is set so). That is an estimate: {}.{}",
                  text::counted(threads, "thread"), setting, demand->basis, caveat),
      threads};
}

std::optional<Advice> for_queue_outside(const Observation& pool) {
  constexpr std::string_view not_the_pool = "It is not the thread pool, and more threads will not help.";
  if (const ResourceObservation* queue = longest_queue(pool)) {
    // The analysis gives each kind of queue a kind of wait of its own.
    std::string_view change =
        "Raise the rate limiter's permits, or shorten its queue so that it refuses sooner.";
    if (queue->kind == WaitKind::socket)
      change =
          "Make the service that is called faster or, if it can take more, raise MaxConnectionsPerServer.";
    if (queue->kind == WaitKind::permit)
      change =
          "Hold each connection for less time or, if the database can take more, raise Maximum Pool Size.";
    return Advice{fmt::format("{} {}", not_the_pool, change)};
  }
  const RouteObservation* route = largest_pile(pool);
  if (route == nullptr) return std::nullopt;
  return Advice{
      fmt::format("{} If {} is slower than it should be, look at what it awaits, such as a SemaphoreSlim "
                  "or another service.",
                  not_the_pool, text::printable(route->route))};
}

std::optional<Advice> when_pool_is_healthy(const Sample& sample) {
  if (auto advice = for_queue_outside(sample.pool)) return advice;
  const StackGroup* hot = lone_computation(sample);
  const StackGroup* lasting = hot != nullptr ? hot : lasting_background_wait(sample);
  if (lasting == nullptr) return std::nullopt;
  return Advice{fmt::format("It is not the pool. If the work in {} should have ended, give it a time limit.",
                            phrase(Place{lasting->lane, lasting->site}))};
}

}  // namespace

std::string dotnet_cure(const WaitsFor& wait) {
  const bool is_queue =
      wait.detail == WaitDetail::standard_output || wait.detail == WaitDetail::connection_pool;
  return is_queue ? cure_for_queue(wait) : cure_for_call(wait);
}

std::optional<Advice> advise_dotnet(const Evidence& evidence, Verdict verdict) {
  switch (verdict) {
    case Verdict::healthy: return when_pool_is_healthy(evidence.last());
    case Verdict::gc_paused:
      return Advice{
          "More threads will not help: the collector stops them all. Remove any call of GC.Collect, and "
          "allocate less or keep fewer objects alive; `dotnet-gcdump` shows which they are."};
    case Verdict::cpu_saturated:
    case Verdict::unknown: return std::nullopt;
    default: break;
  }
  if (evidence.convoy) {
    const WaitsFor wait = evidence.convoy->waits_for.value_or(WaitsFor());
    return Advice{fmt::format("{} {}", cure_for_queue(wait), on_more_threads(wait))};
  }
  if (verdict == Verdict::stuck) return std::nullopt;
  Advice advice = verdict == Verdict::compensating ? Advice() : minimum_for_now(evidence);
  advice.text = cure_for_blocking(evidence) + callers_sentence(evidence) + advice.text;
  return advice;
}

}  // namespace poolwatch::diagnosis
