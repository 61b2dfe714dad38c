#include "runtime_feed.hpp"

#include <utility>

namespace poolwatch::dotnet::live {

RuntimeFeed::RuntimeFeed(const Process& process, Inbox& inbox, OnNewCode on_new_code)
    : process_(process), inbox_(inbox), on_new_code_(std::move(on_new_code)) {
  open();
}

void RuntimeFeed::open() {
  using namespace trace;
  session_.reset();
  inbox_.add({.time = now(), .what = EventsLost{}}, Stream::runtime);
  std::uint64_t keywords = pool_keyword | gc_keyword | jit_keyword;
  if (!locks_left_out_since_) keywords |= lock_keyword;
  session_.emplace(process_, Purpose::events, std::vector{runtime_events(keywords), relief_reports()},
                   [this](Event event) {
                     if (const auto* method = event.as<Method>()) return on_new_code_(event.time, *method);
                     if (event.as<LockWaitBegan>() != nullptr) ++lock_waits_;
                     event.stack.reset();  // .NET 8 cannot leave it out.
                     inbox_.add(std::move(event), Stream::runtime);
                   });
}

void RuntimeFeed::keep_up(bool wants_lock_events) {
  using namespace std::chrono_literals;
  constexpr double most_lock_waits_per_second = 500;
  if (locks_left_out_since_) {
    if (now() - *locks_left_out_since_ < (wants_lock_events ? 5s : 60s)) return;
    locks_left_out_since_.reset();
    counted_since_ = now();
    lock_waits_ = 0;
    return open();
  }
  if (now() - counted_since_ < 500ms) return;
  const double seconds = in_seconds(now() - std::exchange(counted_since_, now()));
  if (static_cast<double>(lock_waits_.exchange(0)) <= most_lock_waits_per_second * seconds) return;
  locks_left_out_since_ = now();
  open();
}

}  // namespace poolwatch::dotnet::live
