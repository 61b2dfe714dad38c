#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "server/admission_limit.hpp"
#include "simulator/simulator.hpp"

namespace poolwatch::testing {

using simulator::Duration;

/// One route of an `adaptive` pool in the simulator, behind an admission limit or behind none. It feeds the
/// limit as the server does.
class ServedRoute final : private simulator::Door {
 public:
  enum class Limiter {
    off,
    on,                  ///< As with a lock or a pool that the server knows nothing of.
    on_and_sees_waiters  ///< As with a named resource.
  };

  /// Of the requests that arrived in some span.
  struct Tally {
    int sent = 0;
    int answered = 0;
    int refused = 0;
  };

  /// `permits` is the capacity of resource 0.
  ServedRoute(Limiter limiter, std::uint32_t seed, int permits = 1)
      : has_limiter_(limiter != Limiter::off),
        pool_({.seed = seed, .resources = {{"db", permits}}, .routes = {{}}}),
        limit_([this, limiter] {
          const simulator::Snapshot now = pool_.snapshot();
          return Limit::Waiters{
              .in_lane = static_cast<int>(now.routes[0].queued),
              .for_resources = limiter == Limiter::on_and_sees_waiters ? now.resources[0].waiters : 0,
              .is_lane_limit_in_doubt = now.routes[0].is_limit_in_doubt};
        }) {
    pool_.set_door(*this);
  }

  /// Returns the time at its end.
  Duration offer(const simulator::Traffic& traffic, Duration length) {
    pool_.set_traffic(0, traffic);
    pool_.run_for(length);
    return now_ += length;
  }
  simulator::Simulator& pool() { return pool_; }

  Tally tally(Duration from = {}, Duration to = Duration::max()) const {
    Tally tally;
    for (const Call& call : calls_) {
      if (call.arrived < from || call.arrived >= to) continue;
      ++tally.sent;
      tally.answered += call.fate == Fate::answered ? 1 : 0;
      tally.refused += call.fate == Fate::refused ? 1 : 0;
    }
    return tally;
  }

 private:
  using Limit = serving::AdmissionLimit;
  enum class Fate { open, answered, refused, lost };

  struct Call {
    Duration arrived{};
    Limit::Ticket ticket{};
    Fate fate = Fate::open;
  };

  static Limit::Time clock(Duration now) { return Limit::Time(std::chrono::hours(1) + now); }

  bool admits(std::uint64_t /*request*/, std::size_t /*route*/, Duration now) override {
    const std::optional<Limit::Ticket> ticket = limit_.admit(clock(now));
    calls_.push_back({.arrived = now,
                      .ticket = ticket.value_or(Limit::Ticket()),
                      .fate = ticket ? Fate::open : Fate::refused});
    return ticket.has_value();
  }

  bool lets_start(std::uint64_t request, Duration now) override {
    Call& call = calls_[request];
    if (limit_.is_stale(call.ticket, clock(now))) call.fate = Fate::refused;
    return call.fate == Fate::open;
  }

  void on_client_gone(std::uint64_t request, Duration now) override {
    Call& call = calls_[request];
    call.fate = Fate::lost;
    if (has_limiter_) limit_.on_lost(call.ticket, clock(now));
  }

  void on_end(std::uint64_t request, Duration now) override {
    Call& call = calls_[request];
    limit_.release();
    if (call.fate != Fate::open) return;
    call.fate = Fate::answered;
    if (has_limiter_) limit_.on_answered(call.ticket, clock(now));
  }

  const bool has_limiter_;
  simulator::Simulator pool_;
  Limit limit_;
  std::vector<Call> calls_;
  Duration now_{};
};

}  // namespace poolwatch::testing
