#include "stacks/round.hpp"

#include <algorithm>

namespace poolwatch::dotnet::live {
namespace {

/// More would be a mistake of the runtime's, and must not put off the next capture for years.
constexpr Duration longest_pause = std::chrono::seconds(10);

}  // namespace

void Round::add(const trace::Event& event) {
  constexpr std::size_t most_threads = 1 << 16;
  if (const auto* sampled = event.as<trace::Sampled>(); sampled != nullptr && event.stack) {
    if (samples_.empty()) first_sample_ = event.time;
    last_sample_ = event.time;
    if (samples_.size() == most_threads) return;
    const auto [entry, is_first] = samples_.try_emplace(event.thread, Sample{event.stack});
    // The first sample that the runtime ever takes of a thread may call it managed wherever it is.
    Sample& sample = entry->second;
    if (!is_first) sample.has_moved |= sampled->is_in_managed_code || sample.stack->hash != event.stack->hash;
  }
  if (const auto* began = event.as<trace::PauseBegan>(); began != nullptr && !began->is_for_gc)
    paused_since_ = event.time;
  if (const auto* ended = event.as<trace::PauseEnded>(); ended != nullptr && !ended->is_for_gc) {
    pause_ = std::min(pause_ + ended->length, longest_pause);
    paused_since_.reset();
  }
  has_lost_events_ |= event.as<trace::EventsLost>() != nullptr;
}

Duration Round::pause() const {
  // The session may end within a round.
  return paused_since_ ? std::clamp(pause_ + (last_sample_ - *paused_since_), pause_, longest_pause) : pause_;
}

}  // namespace poolwatch::dotnet::live
