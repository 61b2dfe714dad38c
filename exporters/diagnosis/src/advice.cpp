#include "advice.hpp"

#include <fmt/core.h>

#include <cmath>

#include "explanation.hpp"
#include "text/text.hpp"

namespace poolwatch::exporters {
namespace {

bool waits_in(const LaneStats& lane, std::string_view word) {
  return lane.waits_in.find(word) != std::string::npos;
}

/// Little's law: the threads in use are the arrivals a second times how long each holds a thread.
std::optional<Advice> littles_law(const Evidence& evidence) {
  const LaneStats& before = evidence.lane_at_first();
  const LaneStats& after = evidence.lane();
  if (after.started == before.started || after.submitted == before.submitted) return std::nullopt;

  const double arrivals = static_cast<double>(after.submitted - before.submitted) /
                          in_seconds(evidence.last.time - evidence.first.time);
  const Duration held = (after.blocked_time - before.blocked_time + after.cpu_time - before.cpu_time) /
                        static_cast<std::int64_t>(after.started - before.started);
  const std::int64_t threads = std::llround(arrivals * in_seconds(held));
  if (threads == 0) return std::nullopt;
  return Advice{
      fmt::format("By Little's law this lane needs about {}: {:.0f} items a second each hold one for {}.",
                  counted(threads, "thread"), arrivals, spoken(held)),
      threads};
}

/// Clients that wait for each answer send only as fast as they are served, so their rate proves nothing.
bool arrivals_follow_service(const Evidence& evidence) {
  const auto arrived = static_cast<double>(evidence.lane().submitted - evidence.lane_at_first().submitted);
  const auto started = static_cast<double>(evidence.lane().started - evidence.lane_at_first().started);
  return std::abs(arrived - started) <= 0.1 * arrived;
}

/// The threads that would end the wait.
Advice demand(const Evidence& evidence) {
  const LaneStats& lane = evidence.lane();
  const std::int64_t for_whole_queue = evidence.last.pool.running + evidence.last.pool.blocked + lane.queued;
  std::optional<Advice> law = littles_law(evidence);
  if (!law) {
    return {fmt::format("Starting all that is queued in this lane would take {}.",
                        counted(for_whole_queue, "thread")),
            for_whole_queue};
  }
  if (arrivals_follow_service(evidence)) {
    law->text += fmt::format(" If its clients wait for each answer before they send more, it needs up to {}.",
                             for_whole_queue);
    law->threads_needed = for_whole_queue;
  } else if (waits_in(lane, "futex")) {
    law->text += " Fewer may do, since this kind of wait grows with the backlog.";
  }
  return *law;
}

std::string_view cure(const LaneStats& lane) {
  if (waits_in(lane, "nanosleep")) return "The cure is to await a timer instead of sleeping.";
  if (waits_in(lane, "futex")) {
    return "The workers wait for a task or a lock: await the task; if it is one lock, more threads will not "
           "help.";
  }
  return "The cure is to make the blocking call asynchronous.";
}

Advice when_starved(const Evidence& evidence) {
  const Stats& pool = evidence.last.pool;
  std::string_view relief =
      "A higher minimum, or the adaptive policy, ends the wait but only hides the blocking.";
  if (pool.thread_start_failures > 0) {
    relief = "The system has refused to start threads: check its limits on processes and memory.";
  } else if (pool.policy == Policy::adaptive) {
    relief = "The pool is adding threads, which only hides the blocking.";
  }
  Advice advice = demand(evidence);
  advice.text += fmt::format(" {} {}", relief, cure(evidence.lane()));
  return advice;
}

Advice when_at_max_threads(const Evidence& evidence) {
  const Stats& pool = evidence.last.pool;
  const bool has_reserve = pool.running + pool.blocked < pool.max_threads;
  Advice advice = demand(evidence);
  advice.text +=
      fmt::format(" Raise the maximum of {}{}, or limit the lane so that it leaves workers for others. {}",
                  pool.max_threads, has_reserve ? fmt::format(" ({} kept in reserve)", pool.reserved) : "",
                  cure(evidence.lane()));
  return advice;
}

Advice when_lane_limited(const LaneStats& lane) {
  if (is_limit_set(lane)) {
    return {
        "More threads will not help while the limit stands. Raise it if what the lane calls can take more; "
        "otherwise send it less. Other lanes are not held up."};
  }
  return {
      "More threads will not help: they did not raise this lane's throughput, so it waits for something that "
      "does not scale, such as a lock or a connection pool. Shorten that wait, or send it less. Other lanes "
      "are "
      "not held up."};
}

Advice when_cpu_saturated(const Sample& sample) {
  const Stats& pool = sample.pool;
  if (pool.running > 0 && pool.running < pool.processor_count && pool.min_threads < pool.processor_count) {
    return {
        fmt::format("The work is CPU-bound, and the thread limits let it use {0} of {1} processors. Set the "
                    "minimum to {1}; beyond that, more threads will not help.",
                    pool.running, pool.processor_count)};
  }
  if (sample.cpu_percent < 50) {
    return {
        "More threads will not help: the workers are runnable but get little CPU. Look for a CPU quota that "
        "throttles this process, or for others that crowd it out."};
  }
  return {
      "More threads will not help: the processors are full. Make this lane's work cheaper, send it less, or "
      "get more CPU."};
}

Advice when_compensating(const Evidence& evidence) {
  Advice advice = littles_law(evidence).value_or(Advice());
  advice.text += fmt::format("{}Extra threads hide the blocking, and the cause is still there. {}",
                             advice.text.empty() ? "" : " ", cure(evidence.lane()));
  return advice;
}

}  // namespace

Advice advise(const Evidence& evidence, Verdict verdict) {
  switch (verdict) {
    case Verdict::starved: return when_starved(evidence);
    case Verdict::at_max_threads: return when_at_max_threads(evidence);
    case Verdict::lane_limited: return when_lane_limited(evidence.lane());
    case Verdict::cpu_saturated: return when_cpu_saturated(evidence.last);
    default: return when_compensating(evidence);
  }
}

}  // namespace poolwatch::exporters
