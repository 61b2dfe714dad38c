#pragma once

#include <chrono>

#include "model/verdict.hpp"

namespace poolwatch::diagnosis {

/// Stacks in which no member has its default.
inline Stacks stacks_with_every_member() {
  using namespace std::chrono_literals;
  const Site site{"Prices.Get", "Prices.cs", 31};
  const Place holder{"/reload", Site{"Prices.Reload", "Prices.cs", 58}};
  const WaitsFor wait{.kind = WaitKind::lock,
                      .name = "prices",
                      .peer = "db:5432",
                      .holder = holder,
                      .holder_thread = HolderThread{4711, true, WaitKind::socket, true},
                      .detail = WaitDetail::parallel_loop,
                      .library_call = Site{"Cache.Enter", "Cache.cs", 9}};
  return {.groups = {{.count = 7,
                      .lane = "/price",
                      .site = site,
                      .waits_for = wait,
                      .frames = {site},
                      .is_convoy = true,
                      .blocked_for = 2500ms,
                      .callers = {{{"Cart.Total", "Cart.cs", 12}, 5}, {{"Search.Rank", "Search.cs", 80}, 2}},
                      .work = Work::listener,
                      .is_dedicated = true}},
          .deadlocks = {{holder, {"/price", site}}},
          .taken = Time(1'800'000'000'123ms)};
}

inline Culprit culprit_of(const StackGroup& group) {
  return {.lane = group.lane, .site = group.site, .waits_for = group.waits_for, .callers = group.callers};
}

}  // namespace poolwatch::diagnosis
