#include "relief/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "live/session.hpp"
#include "relief/lease.hpp"
#include "relief/narration.hpp"

namespace poolwatch::dotnet::relief {

/// One process, with its lease if it has one.
class Supervisor::Case {
 public:
  Case(live::Process process, Tell tell) : process_(std::move(process)), tell_(std::move(tell)) {}
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;
  ~Case() { close(); }

  const live::Process& process() const { return process_; }

  Relief start(const Snapshot& snapshot, const ReliefTerms& terms) {
    const std::scoped_lock lock(mutex_);
    source_ = snapshot.source.name;
    if (lease_ && lease_->progress().ending) finish();
    need_.reset();
    if (lease_) lease_->change_terms(terms);
    const trace::ReliefReported report = (lease_ ? lease_->progress() : begin(snapshot, terms)).report;
    return {report.limits.min_threads, report.original_min_threads, report.until};
  }

  void end(const Snapshot& snapshot) {
    const std::scoped_lock lock(mutex_);
    source_ = snapshot.source.name;
    if (!lease_) {
      if (snapshot.pool && snapshot.pool->relief)
        throw live::AttachError(
            fmt::format("another poolwatch is relieving {}, and only that one can end it", process_.title()));
      return;
    }
    next_automatic_start_ = live::now() + ReliefTerms().length;  // Or it would undo the operator's decision.
    if (const Progress last = finish(); last.ending == Ending::unconfirmed)
      throw live::AttachError(describe_ending(last));
  }

  bool close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    if (!lease_) return false;
    finish();
    return true;
  }

  void tend(const Snapshot& snapshot, ReliefMode mode) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;  // An operator's request is being carried out.
    source_ = snapshot.source.name;
    if (lease_) {
      follow(snapshot);
    } else if (mode == ReliefMode::automatic && live::now() >= next_automatic_start_ &&
               calls_for_relief(snapshot)) {
      begin_automatically(snapshot);
    }
  }

 private:
  Progress begin(const Snapshot& snapshot, const ReliefTerms& terms) {
    if (is_closed_) throw live::AttachError("the daemon is stopping");
    Lease& lease = lease_.emplace(process_, terms);
    lease.steer(find_objection(snapshot));
    hindrances_ = {};
    Progress progress = lease.progress();
    tell(true, fmt::format("managing the minimum of pid {} {}. {}", process_.pid,
                           describe_terms(terms.length, progress), backlog_warning));
    return progress;
  }

  void begin_automatically(const Snapshot& snapshot) try {
    begin(snapshot, {});
    need_.emplace();
  } catch (const live::AttachError& refusal) {
    next_automatic_start_ = live::now() + std::chrono::minutes(1);
    if (std::exchange(last_refusal_, refusal.what()) != refusal.what())
      tell(true, "no relief: " + last_refusal_);
  }

  void follow(const Snapshot& snapshot) {
    if (snapshot.pool) lease_->steer(find_objection(snapshot));
    const Progress progress = lease_->progress();
    const trace::ReliefReported& report = progress.report;
    if (progress.ending ||
        (need_ && !need_->is_still_needed(live::now(), snapshot, report.busy, report.original_min_threads))) {
      finish();
      return;
    }
    if (need_ && report.until - std::chrono::system_clock::now() < std::chrono::minutes(1))
      lease_->change_terms({});
    if (const auto line = hindrances_.tell(live::now(), progress)) tell(false, "relief: " + *line);
  }

  Progress finish() {
    Progress last = lease_->end();
    lease_.reset();
    // A service that manages its own minimum is not fought with.
    if (last.ending == Ending::yielded || last.ending == Ending::failed)
      next_automatic_start_ = trace::Instant::max();
    tell(last.ending != Ending::released, "relief is over. " + describe_ending(last));
    return last;
  }

  void tell(bool is_warning, const std::string& message) const {
    tell_(is_warning, source_ + ": " + message);
  }

  const live::Process process_;
  const Tell tell_;

  std::mutex mutex_;
  std::string source_;  ///< For the log. In a rolling restart, a process passes from one source to another.
  std::optional<Lease> lease_;
  std::optional<NeedTracker> need_;  ///< Only of a lease that began automatically.
  HindranceNarrator hindrances_;
  trace::Instant next_automatic_start_{};
  std::string last_refusal_;
  bool is_closed_ = false;
};

Supervisor::Supervisor(ReliefMode mode, Tell tell) : mode_(mode), tell_(std::move(tell)) {}
Supervisor::~Supervisor() = default;

std::shared_ptr<Supervisor::Case> Supervisor::case_of(const Snapshot& snapshot) {
  const std::string& source = snapshot.source.name;
  const bool has_process = snapshot.pool && snapshot.pool->process;
  const std::scoped_lock lock(mutex_);
  if (is_closed_) throw live::AttachError("the daemon is stopping");
  const auto known = std::ranges::find_if(cases_, [&](const Entry& entry) {
    const live::Process& process = entry.one->process();
    const bool is_its = has_process ? process.pid == snapshot.pool->process->pid : entry.source == source;
    return is_its && process.is_alive();
  });
  if (known != cases_.end()) {
    known->source = source;
    return known->one;
  }
  if (!has_process) return nullptr;
  const live::Process process = live::Process::with_pid(snapshot.pool->process->pid);
  cases_.push_back({source, std::make_shared<Case>(process, tell_)});
  return cases_.back().one;
}

Relief Supervisor::start(const Snapshot& snapshot, const ReliefTerms& terms) {
  const auto found = case_of(snapshot);
  if (!found)
    throw live::AttachError(snapshot.failure.value_or(snapshot.source.name + " has not answered yet"));
  return found->start(snapshot, terms);
}

void Supervisor::end(const Snapshot& snapshot) {
  if (const auto found = case_of(snapshot)) found->end(snapshot);
}

bool Supervisor::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  bool had_lease = false;
  for (const auto& [source, one] : cases_) had_lease |= one->close();
  return had_lease;
}

void Supervisor::tend(const std::vector<Snapshot>& snapshots) {
  for (const Snapshot& snapshot : snapshots) {
    try {
      if (const auto found = case_of(snapshot)) found->tend(snapshot, mode_);
    } catch (const live::AttachError&) {
      // The process has ended since its last sample.
    }
  }
  std::vector<std::shared_ptr<Case>> gone;  // They end outside the lock.
  const std::scoped_lock lock(mutex_);
  std::erase_if(cases_, [&](const Entry& entry) {
    if (entry.one->process().is_alive()) return false;
    gone.push_back(entry.one);
    return true;
  });
}

}  // namespace poolwatch::dotnet::relief
