#include "model/status.hpp"

namespace poolwatch {
inline namespace model {

Status status_of(const Snapshot& snapshot) {
  const Findings& findings = snapshot.findings;
  Status status{.name = snapshot.source.name,
                .kind = snapshot.source.kind,
                .time = findings.time,
                .diagnosis = findings.diagnosis,
                .workers = findings.workers,
                .completed_per_second = findings.completed_per_second};
  if (!snapshot.pool) return status;

  const Observation& pool = *snapshot.pool;
  status.threads = pool.threads;
  status.queued = pool.queued;
  status.oldest_queued_age = pool.oldest_queued_age;
  status.completed = pool.completed;
  status.read_at = pool.read_at;
  if (pool.process) {
    status.process = {.start = pool.process->start_time,
                      .cpu = pool.process->cpu,
                      .processors = pool.processors,
                      .cpu_percent = findings.cpu_percent,
                      .resident_bytes = pool.process->resident_bytes};
  }
  for (const LaneObservation& lane : pool.lanes) {
    status.lanes.push_back({lane.name, lane.queued, lane.workers, lane.completed});
  }
  return status;
}

}  // namespace model
}  // namespace poolwatch
