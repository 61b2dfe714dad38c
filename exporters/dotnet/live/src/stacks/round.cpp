#include "stacks/round.hpp"

#include <algorithm>

namespace poolwatch::dotnet {
namespace {

constexpr std::string_view profiler_provider = "Microsoft-DotNETCore-SampleProfiler";
/// More would be a mistake of the runtime's, and must not put off the next capture for years.
constexpr std::chrono::nanoseconds longest_pause = std::chrono::seconds(10);

}  // namespace

std::vector<Provider> Round::providers() {
  constexpr std::uint64_t gc_keyword = 0x1;  // Suspensions are among the garbage collector's events.
  return {{profiler_provider}, {runtime_provider, gc_keyword}};
}

void Round::add(const Event& event) {
  enum : std::uint32_t { restart_ends = 3, suspension_begins = 9 };
  constexpr std::uint32_t not_for_gc = 0;
  constexpr std::size_t deepest = 100;  // As in the runtime.

  if (event.type.provider == profiler_provider) {
    last_sample_ = event.time;
    if (samples_.size() == NettraceReader::most_threads || samples_.contains(event.thread)) return;
    const auto stack = event.stack.first(std::min(event.stack.size(), deepest));
    samples_[event.thread] = {event.time, {stack.begin(), stack.end()}};
  }
  if (event.type.provider != runtime_provider) return;
  if (event.type.id == suspension_begins && Bytes(event.payload).u32() == not_for_gc) {
    suspension_ = {event.thread, event.time};
  }
  if (event.type.id == restart_ends && suspension_ && suspension_->thread == event.thread) {
    pause_ = std::clamp(pause_ + (event.time - suspension_->start), pause_, longest_pause);
    suspension_.reset();
  }
}

std::chrono::nanoseconds Round::pause() const {
  // The session may end within a round.
  return suspension_ ? std::clamp(pause_ + (last_sample_ - suspension_->start), pause_, longest_pause)
                     : pause_;
}

}  // namespace poolwatch::dotnet
