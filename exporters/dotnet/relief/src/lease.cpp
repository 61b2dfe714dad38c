#include "relief/lease.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "channel.hpp"
#include "loading.hpp"
#include "rooms.hpp"

namespace poolwatch::dotnet::relief {
namespace {

using namespace std::chrono_literals;
using trace::LeaseState;
using trace::ReliefReported;

constexpr Duration between_renewals = 500ms;
constexpr Duration between_readings_of_limits = 2s;
/// An objection may rest on one capture of stacks. Until it has lasted this long, the minimum only stops
/// rising.
constexpr Duration objection_settles = 5s;

live::AttachError no_room(const live::Process& process, const std::string& limit) {
  return live::AttachError(fmt::format(
      "{} has no room for more threads, because of {}. A .NET process that cannot start a worker aborts",
      process.title(), limit));
}

/// Loading takes descriptors, and each of our sessions takes a thread.
void require_room_to_load(const live::Process& process, const Rooms& rooms) {
  constexpr int least_room = 24;
  for (const Room& room : rooms.known) {
    if (room.threads < least_room) throw no_room(process, room.limit);
  }
}

}  // namespace

class Lease::State {
 public:
  State(const live::Process& process, const ReliefTerms& terms) : process_(process), channel_(process) {
    change_terms(terms);
    require_changeable_minimum(process_);
    const Rooms rooms = read_rooms(process_);
    require_room_to_load(process_, rooms);
    live::runtime_version(process_);  // It throws for a runtime that is too old.
    if (!channel_.probe()) load_assembly(process_);
    try {
      take();
      update_cap(rooms);
      require_useful_cap();
    } catch (const std::runtime_error&) {
      release();
      throw;
    }
    renewer_ = std::jthread([this](const std::stop_token& stop) { keep_renewing(stop); });
  }

  void steer(std::optional<std::string> objection) {
    const std::scoped_lock lock(mutex_);
    if (is_steered_ && objection.has_value() == progress_.objection.has_value()) return;
    progress_.objection = std::move(objection);
    steered_at_ = live::now();
    is_steered_ = has_news_ = true;
    changed_.notify_all();
  }

  void change_terms(const ReliefTerms& terms) {
    const std::scoped_lock lock(mutex_);
    max_threads_ = terms.max_threads;
    deadline_ = live::now() + terms.length;
    until_ = std::chrono::system_clock::now() + terms.length;
    limits_read_at_ = {};
    has_news_ = true;
    changed_.notify_all();
  }

  Progress progress() {
    const std::scoped_lock lock(mutex_);
    if (!progress_.ending) take_in_report();
    progress_.report.until = until_;
    return progress_;
  }

  Progress end() {
    renewer_ = {};  // It is asked to stop, and joined.
    return progress();
  }

 private:
  bool is_ours(const ReliefReported& report) const {
    return report.owner == channel_.owner() && report.state != LeaseState::none;
  }

  /// It waits out the lease of a poolwatch that has just been killed.
  void take() {
    const trace::Instant deadline = live::now() + Channel::lease_length + 1s;
    do {
      channel_.renew(until_, 0);
      if (channel_.wait_for(between_renewals, [this](const auto& report) { return is_ours(report); })) break;
    } while (live::now() < deadline);

    const auto heard = channel_.last_heard();
    if (heard && !is_ours(heard->report) && heard->report.state == LeaseState::held)
      throw live::AttachError(fmt::format("another poolwatch is already relieving {}", process_.title()));
    if (!heard || !is_ours(heard->report))
      throw live::AttachError(
          fmt::format("our assembly is loaded in {}, but does not answer", process_.title()));
    if (heard->report.state == LeaseState::forced) throw minimum_is_forced(process_);
    if (heard->report.state == LeaseState::failed)
      throw live::AttachError(process_.title() + " cannot start another thread");
    progress_.report = heard->report;
  }

  void update_cap(const Rooms& rooms) {
    const std::scoped_lock lock(mutex_);
    const ReliefReported& report = progress_.report;
    progress_.cap = choose_cap(rooms, report.threads, report.limits.max_threads, max_threads_);
    limits_read_at_ = live::now();
  }

  void require_useful_cap() const {
    const Cap& cap = progress_.cap;
    const ReliefReported& report = progress_.report;
    if (!cap.limit.empty() && cap.threads <= std::max(report.original_min_threads, report.busy))
      throw no_room(process_, cap.limit);
    if (cap.threads <= report.original_min_threads) {
      throw live::AttachError(
          fmt::format("the minimum of {} is {} already, so a cap of {} leaves nothing to raise",
                      process_.title(), report.original_min_threads, cap.threads));
    }
  }

  /// With the lock held.
  void take_in_report() {
    const auto heard = channel_.last_heard();
    if (!heard) return;
    const ReliefReported& report = heard->report;
    progress_.is_silent = live::now() - heard->time > Channel::lease_length;
    if (report.state == LeaseState::held && is_ours(report)) progress_.report = report;
    if (report.state == LeaseState::held && !is_ours(report)) progress_.ending = Ending::taken_over;
    if (report.state == LeaseState::yielded && is_ours(report)) progress_.ending = Ending::yielded;
    if (report.state == LeaseState::failed && is_ours(report)) progress_.ending = Ending::failed;
  }

  /// With the lock held. The assembly takes a cap below the original minimum for that minimum.
  int cap_to_send() const {
    if (!is_steered_) return 0;
    if (!progress_.objection) return progress_.cap.threads;
    return live::now() - steered_at_ < objection_settles
               ? std::min(progress_.report.limits.min_threads, progress_.cap.threads)
               : 0;
  }

  void keep_renewing(const std::stop_token& stop) {
    while (process_.is_alive() && !progress().ending) {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, std::min(between_renewals, deadline_ - live::now()),
                        [this] { return has_news_; });
      if (stop.stop_requested() || live::now() >= deadline_) break;
      has_news_ = false;
      const bool are_limits_old = live::now() - limits_read_at_ > between_readings_of_limits;
      lock.unlock();
      if (are_limits_old) update_cap(read_rooms(process_));
      renew();
    }
    const Ending ending = release();
    const std::scoped_lock lock(mutex_);
    progress_.ending = progress_.ending.value_or(ending);
  }

  void renew() try {
    std::unique_lock lock(mutex_);
    const Time until = until_;
    const int cap = cap_to_send();
    lock.unlock();
    channel_.renew(until, cap);
  } catch (const std::exception&) {
    // The process may be stopped, or busy with another tool. If the lease lapses, a later renewal takes it
    // again.
  }

  Ending release() try {
    channel_.end();
    const auto heard = channel_.last_heard();
    if (!heard) return Ending::unconfirmed;
    const ReliefReported& report = heard->report;
    if (report.state == LeaseState::held) return is_ours(report) ? Ending::unconfirmed : Ending::taken_over;
    return report.state == LeaseState::yielded && is_ours(report) ? Ending::yielded : Ending::released;
  } catch (const std::exception&) {
    std::this_thread::sleep_for(200ms);  // A process that is exiting closes its socket first.
    return process_.is_alive() ? Ending::unconfirmed : Ending::process_ended;
  }

  const live::Process process_;
  Channel channel_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Progress progress_;
  std::optional<int> max_threads_;
  trace::Instant deadline_{};
  Time until_{};  ///< The deadline on the wall clock, to be shown.
  trace::Instant limits_read_at_{};
  trace::Instant steered_at_{};
  bool is_steered_ = false;
  bool has_news_ = false;  ///< The assembly should hear of it before the next renewal is due.

  std::jthread renewer_;  // Last, since it uses the others.
};

Lease::Lease(const live::Process& process, const ReliefTerms& terms) try
    : state_(std::make_unique<State>(process, terms)) {
} catch (const trace::FormatError& error) {
  throw live::AttachError(
      fmt::format("{} sent an answer that cannot be read: {}", process.title(), error.what()));
} catch (const std::system_error& error) {
  throw live::AttachError(
      fmt::format("poolwatch lacks the means to relieve {}: {}", process.title(), error.what()));
}
Lease::~Lease() = default;

void Lease::steer(std::optional<std::string> objection) { state_->steer(std::move(objection)); }
void Lease::change_terms(const ReliefTerms& terms) { state_->change_terms(terms); }
Progress Lease::progress() const { return state_->progress(); }
Progress Lease::end() { return state_->end(); }

}  // namespace poolwatch::dotnet::relief
