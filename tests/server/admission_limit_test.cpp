#include "server/admission_limit.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <list>
#include <map>
#include <random>
#include <set>
#include <utility>
#include <vector>

namespace poolwatch::testing {
namespace {

using serving::AdmissionLimit;

/// A route in virtual time, in seconds: requests take permits in order of arrival, and hold one for a
/// log-normal time. A request whose client has left stops waiting, but one that has a permit goes on.
class ModelRoute {
 public:
  struct Result {
    int sent = 0;
    int answered = 0;
    int refused = 0;
  };

  int permits = 4;
  double hold = 0.1;  ///< The mean.
  double spread = 0;  ///< Of its logarithm.
  double patience = 1;
  double impatient_share = 0;  ///< These leave after a tenth of the patience.

  double capacity() const { return permits / hold; }

  /// What becomes of the requests that arrive, at random, in the next `seconds`. Complete after finish().
  const Result& offer(double rate, double seconds) {
    Result& result = results_.emplace_back();
    const double end = now_ + seconds;
    std::exponential_distribution<double> gap(rate);
    double time = now_ + gap(random_);
    while (time < end) {
      run_until(time);
      arrive(result);
      time += gap(random_);
    }
    run_until(end);
    return result;
  }
  void finish() { run_until(now_ + patience); }

 private:
  struct Call {
    AdmissionLimit::Ticket ticket;
    Result* result;
    bool is_settled = false;
  };

  AdmissionLimit::Time clock() const {
    return AdmissionLimit::Time(std::chrono::nanoseconds(static_cast<std::int64_t>(now_ * 1e9)));
  }

  void run_until(double time) {
    while (!events_.empty() && events_.begin()->first <= time) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    now_ = time;
  }

  void arrive(Result& result) {
    ++result.sent;
    const auto ticket = limit_.admit(clock());
    if (!ticket) return void(++result.refused);
    const std::size_t id = calls_.size();
    calls_.push_back({*ticket, &result});
    waiting_.insert(id);
    const bool is_impatient = std::bernoulli_distribution(impatient_share)(random_);
    events_.emplace(now_ + (is_impatient ? patience / 10 : patience), [this, id] {
      if (waiting_.erase(id) != 0) limit_.release();
      if (!std::exchange(calls_[id].is_settled, true)) limit_.on_lost(calls_[id].ticket, clock());
    });
    grant();
  }

  void grant() {
    for (; held_ < permits && !waiting_.empty(); ++held_) {
      const std::size_t id = waiting_.extract(waiting_.begin()).value();
      const double factor = std::exp(spread * std::normal_distribution<>()(random_) - spread * spread / 2);
      events_.emplace(now_ + hold * factor, [this, id] {
        limit_.release();
        if (!std::exchange(calls_[id].is_settled, true)) {
          limit_.on_answered(calls_[id].ticket, clock());
          ++calls_[id].result->answered;
        }
        --held_;
        grant();
      });
    }
  }

  AdmissionLimit limit_;
  std::mt19937 random_{1};
  double now_ = 0;
  int held_ = 0;
  std::multimap<double, std::function<void()>> events_;
  std::vector<Call> calls_;
  std::set<std::size_t> waiting_;
  std::list<Result> results_;
};

/// The share of its capacity that the route answers in time, after it has had `settling` seconds.
double goodput(ModelRoute& route, double overload, double settling) {
  const double seconds = 30 * route.patience;
  route.offer(overload * route.capacity(), settling);
  const auto& result = route.offer(overload * route.capacity(), seconds);
  route.finish();
  return result.answered / (route.capacity() * seconds);
}

TEST(AdmissionLimit, KeepsMostOfTheCapacityUsefulUnderAnyOverload) {
  for (const double overload : {1.3, 2.0, 8.0}) {
    for (const int permits : {1, 4, 32}) {
      for (const double patience : {0.4, 1.0, 3.0}) {
        for (const double spread : {0.0, 0.5}) {
          ModelRoute route;
          route.permits = permits;
          route.patience = patience;
          route.spread = spread;
          // With room for only a few requests, chance leaves the permit idle at times.
          const bool is_small = route.capacity() * patience <= 10;
          EXPECT_GT(goodput(route, overload, 5 * patience), is_small ? 0.6 : 0.8)
              << overload << "x, " << permits << " permits, patience " << patience << ", spread " << spread;
        }
      }
    }
  }
}

TEST(AdmissionLimit, FollowsACapacityThatFallsAndRises) {
  ModelRoute route;
  route.offer(80, 20);
  for (const int permits : {1, 16}) {
    route.permits = permits;
    EXPECT_GT(goodput(route, 2, 15), 0.8) << permits;
  }
}

TEST(AdmissionLimit, RefusesNothingOfABurstThatCanBeWorkedOffEvenAfterAnOverload) {
  ModelRoute route;
  route.offer(200, 10);
  route.offer(10, 5);
  const auto& burst = route.offer(3000, 0.01);
  route.finish();
  EXPECT_GT(burst.sent, 25);
  EXPECT_EQ(burst.answered, burst.sent);
}

TEST(AdmissionLimit, IsNotMovedByAHeavyTailOrBySomeImpatientClients) {
  for (const auto& [spread, impatient_share] : {std::pair(1.5, 0.0), std::pair(0.0, 0.5)}) {
    ModelRoute route;
    route.permits = 10'000;
    route.hold = 0.4;
    route.spread = spread;
    route.impatient_share = impatient_share;
    const auto& result = route.offer(200, 60);
    route.finish();
    EXPECT_LT(result.answered, result.sent * 0.95);
    EXPECT_EQ(result.refused, 0);
  }
}

TEST(AdmissionLimit, GivesUpOnARouteThatIsSlowAndNotOverloaded) {
  ModelRoute route;
  route.permits = 10'000;
  route.hold = 0.95;
  route.spread = 0.15;
  const auto& result = route.offer(100, 300);
  EXPECT_GT(result.refused, 0);
  EXPECT_LT(result.refused, result.sent * 0.1);
}

TEST(AdmissionLimit, OpensSoonAfterAnOutage) {
  for (const double outage : {1.5, 3.0, 10.0}) {
    ModelRoute route;
    route.permits = 10'000;
    route.offer(100, 5);
    route.hold = 1.5;
    route.offer(100, outage);
    route.hold = 0.1;
    route.offer(100, 4);
    const auto& result = route.offer(100, 10);
    EXPECT_LT(result.refused, result.sent * 0.02) << outage;
  }
}

}  // namespace
}  // namespace poolwatch::testing
