#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "admission/served_route.hpp"

/// The admission limit's promises, on seeded loads, beside the same pool with no limit.
namespace poolwatch::testing {
namespace {

using namespace std::chrono_literals;
using simulator::Blocking;
using simulator::Impatience;
using simulator::Traffic;
using Limiter = ServedRoute::Limiter;
using Play = std::function<void(ServedRoute&, Blocking)>;

constexpr std::uint32_t seeds = 2;

double seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

std::string name_of(Blocking blocking) { return blocking == Blocking::await ? "awaited" : "blocking"; }

/// Requests that share nothing.
Traffic scaling(double rate, simulator::Time time, Blocking blocking, std::vector<Impatience> impatience) {
  return {.stages = {simulator::pause(time, blocking)}, .rate = rate, .impatience = std::move(impatience)};
}

/// The load must lose requests, and the limit must change nothing.
void expect_still(const Play& play, const std::vector<Blocking>& ways = {Blocking::await, Blocking::hidden}) {
  for (std::uint32_t seed = 1; seed <= seeds; ++seed) {
    for (const Blocking blocking : ways) {
      SCOPED_TRACE(fmt::format("seed {}, {}", seed, name_of(blocking)));
      ServedRoute with(Limiter::on_and_sees_waiters, seed, 4);
      ServedRoute without(Limiter::off, seed, 4);
      for (ServedRoute* route : {&with, &without}) {
        play(*route, blocking);
        route->offer({}, 30s);
      }
      EXPECT_LT(without.tally().answered, without.tally().sent);
      EXPECT_EQ(with.tally().refused, 0) << "of " << with.tally().sent;
      EXPECT_EQ(with.tally().answered, without.tally().answered);
    }
  }
}

TEST(ARouteThatScales, RefusesNothingWhateverTheMixOfClients) {
  for (const double impatient : {0.1, 0.5, 0.9, 1.0}) {
    SCOPED_TRACE(impatient);
    expect_still([&](ServedRoute& route, Blocking blocking) {
      route.offer(scaling(20, {2s, 0.1}, blocking, {{200ms, impatient / 2}, {1500ms, impatient / 2}}), 5s);
      route.offer(scaling(10, {2s, 0.1}, blocking, {}), 3s);
    });
  }
}

TEST(ARouteThatScales, RefusesNoLongPollWhenSomeClientsLeave) {
  expect_still([](ServedRoute& route, Blocking blocking) {
    Traffic polls = scaling(10, {5s}, blocking, {{200ms}});
    route.offer(polls, 2s);
    polls.impatience = {};
    polls.clients = 100;
    route.offer(polls, 6s);
  });
}

TEST(ARouteThatScales, RefusesNothingDuringOrAfterAnOutage) {
  for (const Duration outage : {2s, 4s}) {
    expect_still([&](ServedRoute& route, Blocking blocking) {
      route.offer(scaling(50, {100ms, 0.3}, blocking, {{1s}}), 2s);
      for (Duration left = outage; left > 0s; left -= 100ms)
        route.offer(scaling(50, {left + 100ms}, blocking, {{1s}}), 100ms);
      route.offer(scaling(50, {100ms, 0.3}, blocking, {{1s}}), 2s);
    });
  }
}

/// Loads that become, at a stroke, about as slow as their clients are patient.
void for_each_slowdown(const std::function<void(const Play&)>& check) {
  for (const simulator::Time slow : {simulator::Time{950ms, 0.15}, {1s, 0.4}, {400ms, 1.5}}) {
    for (const Duration before : {100ms, 400ms}) {
      SCOPED_TRACE(fmt::format("from {} s, sigma {}", seconds(before), slow.sigma));
      check([&](ServedRoute& route, Blocking blocking) {
        route.offer(scaling(50, {before, slow.sigma}, blocking, {{1s}}), 2s);
        route.offer(scaling(50, slow, blocking, {{1s}}), 6s);
      });
    }
  }
}

TEST(ARouteThatScales, RefusesNothingWhenItAwaitsAndSlowsAtAStroke) {
  for_each_slowdown([](const Play& play) { expect_still(play, {Blocking::await}); });
}

// This misses the promise, as docs/performance.md says: by chance, the pool takes such work for a convoy.
TEST(ARouteThatScales, SeldomRefusesWhenItBlocksAndSlowsAtAStroke) {
  int refusing_runs = 0;
  for_each_slowdown([&](const Play& play) {
    for (std::uint32_t seed = 1; seed <= 100; ++seed) {
      ServedRoute route(Limiter::on_and_sees_waiters, seed);
      play(route, Blocking::hidden);
      route.offer({}, 2s);
      refusing_runs += route.tally().refused > 0 ? 1 : 0;
    }
  });
  EXPECT_LE(refusing_runs, 13) << "of 600";
}

// This falls short too: until a limit has been tried, such a route cannot be told from a queue.
TEST(ARouteThatScales, IsSoonLeftAloneIfItSlowsDownExactlyAsAQueueWould) {
  for (std::uint32_t seed = 1; seed <= seeds; ++seed) {
    ServedRoute route(Limiter::on, seed);
    Duration slow_since{};
    for (Duration time = 100ms; time < 1100ms; time += 50ms)
      slow_since = route.offer(scaling(50, {time, 0.1}, Blocking::await, {{1s, 0.8}}), 100ms);
    route.offer(scaling(50, {1100ms, 0.1}, Blocking::await, {{1s, 0.8}}), 30s);
    EXPECT_EQ(route.tally(slow_since + 8s).refused, 0) << seed;
  }
}

/// A route whose requests each hold one of some permits.
struct Bottleneck {
  int permits = 4;
  simulator::Time hold{100ms};
  Blocking blocking = Blocking::hidden;
  Duration patience = 1s;
  Limiter limiter = Limiter::on;

  double capacity() const { return permits / seconds(hold.median) / std::exp(hold.sigma * hold.sigma / 2); }
  Traffic at(double load) const {
    return {.stages = {simulator::hold(0, hold, blocking)},
            .rate = load * capacity(),
            .impatience = {{patience}}};
  }
  std::string name() const {
    return fmt::format("{} x {} s, sigma {}, {}, patience {} s", permits, seconds(hold.median), hold.sigma,
                       name_of(blocking), seconds(patience));
  }
};

std::vector<Bottleneck> bottlenecks() {
  std::vector<Bottleneck> all;
  for (const Blocking blocking : {Blocking::await, Blocking::hidden}) {
    for (const Bottleneck& model :
         {Bottleneck{4, {100ms}, blocking, 1s}, Bottleneck{4, {50ms, 1}, blocking, 1s},
          Bottleneck{1, {20ms}, blocking, 300ms}, Bottleneck{16, {400ms, 0.2}, blocking, 2s},
          Bottleneck{32, {200ms, 0.3}, blocking, 600ms},
          // Too few answers for a curve, so its waiters must be seen.
          Bottleneck{1, {100ms, 0.5}, blocking, 1s, Limiter::on_and_sees_waiters}}) {
      all.push_back(model);
    }
  }
  return all;
}

void for_each_bottleneck(const std::function<void(const Bottleneck&, std::uint32_t seed)>& check) {
  std::uint32_t seed = 0;
  for (const Bottleneck& model : bottlenecks()) {
    SCOPED_TRACE(model.name());
    check(model, ++seed);
  }
}

/// By how much a promise is measured to be missed. docs/performance.md states the same numbers of runs.
struct Shortfall {
  int runs = 0;
  int requests = 0;
};

/// Plays 240 runs, 20 of each bottleneck. Each returns how many requests it refused over a second after its
/// trouble ended. The promise is none.
void expect_recovery(Shortfall shortfall,
                     const std::function<int(const Bottleneck&, std::uint32_t seed)>& play) {
  std::vector<std::string> late;
  int requests = 0;
  for (const Bottleneck& model : bottlenecks()) {
    for (std::uint32_t seed = 1; seed <= 20; ++seed) {
      const int refused = play(model, seed);
      requests += refused;
      if (refused > 0) late.push_back(fmt::format("{}, seed {}: {} refused", model.name(), seed, refused));
    }
  }
  SCOPED_TRACE(fmt::format("{}", fmt::join(late, "\n")));
  EXPECT_LE(std::ssize(late), shortfall.runs);
  EXPECT_LE(requests, shortfall.requests);
}

Duration outage_length(std::uint32_t seed) { return 2s + (1 + (seed - 1) % 12) * 700ms; }

/// The share of its capacity that the route answers in time, once it has settled.
double goodput(ServedRoute& route, const Bottleneck& model, double load, Duration settling) {
  const Duration length = 10 * model.patience;
  const Duration from = route.offer(model.at(load), settling);
  const Duration to = route.offer(model.at(load), length);
  route.offer(model.at(load), model.patience);
  return route.tally(from, to).answered / (model.capacity() * seconds(length));
}

TEST(AnOverloadedRoute, KeepsMostOfItsCapacityUseful) {
  for_each_bottleneck([](const Bottleneck& model, std::uint32_t seed) {
    for (const double load : {1.3, 5.0}) {
      ServedRoute with(model.limiter, seed, model.permits);
      ServedRoute without(Limiter::off, seed, model.permits);
      const Duration settling = 5 * std::max<Duration>(model.patience, 1s);
      const double limited = goodput(with, model, load, settling);
      // With room for only a few requests, or in a slight overload, chance leaves the permits idle at times.
      const bool is_small = model.capacity() * seconds(model.patience) <= 10;
      EXPECT_GT(limited, (load < 2 ? 0.8 : 0.9) - (is_small ? 0.1 : 0)) << load;
      if (load > 2) {
        EXPECT_GT(limited, goodput(without, model, load, settling));
      }
    }
  });
}

TEST(AnOverloadedRoute, SeldomRefusesASecondAfterTheOverloadEnds) {
  expect_recovery({.runs = 3, .requests = 8}, [](const Bottleneck& model, std::uint32_t seed) {
    ServedRoute route(model.limiter, seed, model.permits);
    const Duration end = route.offer(model.at(3), 6 * model.patience);
    route.offer(model.at(0.5), 5s);
    EXPECT_GT(route.tally().refused, 0);
    return route.tally(end + 1s).refused;
  });
}

TEST(AnOverloadedRoute, SeldomRefusesASecondAfterItsCapacityComesBack) {
  expect_recovery({.runs = 5, .requests = 222}, [](const Bottleneck& model, std::uint32_t seed) {
    ServedRoute route(model.limiter, seed, model.permits);
    const Duration end = route.offer(model.at(3), 6 * model.patience);
    route.pool().set_capacity(0, 6 * model.permits);
    route.offer(model.at(3), 4s);
    return route.tally(end + 1s).refused;
  });
}

TEST(AnOverloadedRoute, SeldomRefusesASecondAfterAnOutageEnds) {
  expect_recovery({.runs = 5, .requests = 18}, [](const Bottleneck& model, std::uint32_t seed) {
    ServedRoute route(model.limiter, seed, model.permits);
    route.offer(model.at(2), 5 * model.patience);
    Duration end{};
    for (Duration left = outage_length(seed); left > 0s; left -= 100ms) {
      Traffic traffic = model.at(0.5);
      traffic.stages.insert(traffic.stages.begin(), simulator::pause({left}, model.blocking));
      end = route.offer(traffic, 100ms);
    }
    route.offer(model.at(0.5), 4s);
    return route.tally(end + 1s).refused;
  });
}

TEST(ARouteBelowItsCapacity, SeldomRefusesASecondAfterAnOutageThatKeptItsPermits) {
  expect_recovery({.runs = 5, .requests = 21}, [](const Bottleneck& model, std::uint32_t seed) {
    ServedRoute route(Limiter::on_and_sees_waiters, seed, model.permits);
    Duration end = route.offer(model.at(0.5), 2s);
    for (Duration left = outage_length(seed); left > 0s; left -= 100ms) {
      Traffic traffic = model.at(0.5);
      traffic.stages.front().time = {left};
      end = route.offer(traffic, 100ms);
    }
    route.offer(model.at(0.5), 4s);
    return route.tally(end + 1s).refused;
  });
}

TEST(AnOverloadedRoute, FollowsACapacityThatFallsAndRises) {
  for (const Blocking blocking : {Blocking::await, Blocking::hidden}) {
    for (std::uint32_t seed = 1; seed <= seeds; ++seed) {
      Bottleneck model{.permits = 8, .blocking = blocking};
      ServedRoute route(model.limiter, seed, model.permits);
      route.offer(model.at(2), 5s);
      for (const int permits : {2, 16}) {
        route.pool().set_capacity(0, model.permits = permits);
        EXPECT_GT(goodput(route, model, 2, 5s), 0.85)
            << permits << " permits, " << name_of(blocking) << ", seed " << seed;
      }
    }
  }
}

TEST(ARouteBelowItsCapacity, RefusesNothingForItsImpatientClients) {
  expect_still([](ServedRoute& route, Blocking blocking) {
    Traffic traffic = Bottleneck{.hold = {200ms, 0.3}, .blocking = blocking}.at(0.7);
    for (const double impatient : {0.5, 1.0}) {
      traffic.impatience = {{120ms, impatient}};
      route.offer(traffic, 8s);
    }
  });
}

TEST(ARouteBelowItsCapacity, RefusesNothingOfABurstThatCanBeWorkedOffEvenAfterAnOverload) {
  const Bottleneck model;
  ServedRoute route(Limiter::on, 1, model.permits);
  route.offer(model.at(5), 5s);
  const Duration burst = route.offer(model.at(0.25), 2s);
  route.pool().burst(0, 30);
  route.offer({}, 2s);
  EXPECT_EQ(route.tally(burst).answered, 30);
}

}  // namespace
}  // namespace poolwatch::testing
