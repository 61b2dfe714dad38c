#include "thread_tracks.hpp"

#include <algorithm>

#include "analysis/thread_stack.hpp"

namespace poolwatch::dotnet::files {
namespace {

using namespace std::chrono_literals;

/// Names may be missing only on a thread of the runtime that is no worker, such as the sockets' event loop.
bool is_named(const trace::RawStack& stack, const trace::CodeMap& code) {
  bool lacks_name = false;
  bool is_all_runtime = true;
  for (const std::uint64_t address : stack.addresses) {
    const trace::Method* method = code.method_at(address);
    if (method == nullptr || code.module_of(*method) == nullptr) lacks_name = true;
    if (method != nullptr && !method->type.starts_with("System.")) is_all_runtime = false;
  }
  if (!lacks_name) return true;
  const trace::Method* root = stack.is_cut() ? nullptr : code.method_at(stack.addresses.back());
  return is_all_runtime && root != nullptr && !root->type.starts_with("System.Threading.");
}

}  // namespace

ThreadTracks::Track& ThreadTracks::track_of(trace::ThreadId thread) {
  constexpr std::size_t most_threads = 1 << 16;
  if (tracks_.size() == most_threads) tracks_.clear();
  return tracks_[thread];
}

void ThreadTracks::add_sample(const trace::Event& event, bool is_in_managed_code) {
  if (!event.stack) return;
  Track& track = track_of(event.thread);
  if (track.stack && track.round == round_) ++round_;
  track.round = round_;
  // The first sample that the runtime ever takes of a thread may call it managed wherever it is.
  const bool is_running = is_in_managed_code && track.stack;
  if (!track.stack || track.stack->hash != event.stack->hash)
    track = {.stack = event.stack, .since = event.time, .round = round_};
  if (is_running) track.seen_running = event.time;
}

void ThreadTracks::begin_wait(const trace::Event& event) {
  if (event.stack) track_of(event.thread) = {.stack = event.stack, .since = event.time};
}

void ThreadTracks::end_wait(const trace::Event& event) {
  const auto track = tracks_.find(event.thread);
  if (track == tracks_.end()) return;
  track->second.has_left_wait = true;
  track->second.since = event.time;
}

bool ThreadTracks::is_gone(const Track& track, trace::Instant now) const {
  constexpr Duration longest_idle = 20s;
  const bool has_missed_a_round = track.round + 1 < round_;
  return has_missed_a_round || (track.has_left_wait && now - track.since > longest_idle);
}

bool ThreadTracks::are_all_named(trace::Instant now, const trace::CodeMap& code) const {
  return std::ranges::all_of(tracks_, [&](const auto& entry) {
    return is_gone(entry.second, now) || is_named(*entry.second.stack, code);
  });
}

std::vector<trace::CapturedThread> ThreadTracks::capture(trace::Instant now, trace::Symbols& symbols) {
  constexpr Duration shortest_sleep = 8ms;
  // A thread that the sampler stopped in managed code looks asleep until it gets a processor again.
  constexpr Duration longest_wait_for_processor = 1s;
  std::erase_if(tracks_, [&](const auto& entry) { return is_gone(entry.second, now); });

  std::vector<trace::CapturedThread> threads;
  for (const auto& [id, track] : tracks_) {
    trace::CapturedThread& thread = threads.emplace_back(trace::CapturedThread{
        .id = id, .frames = symbols.frames(*track.stack), .is_cut = track.stack->is_cut()});
    const bool may_be_running = track.seen_running && now - *track.seen_running < longest_wait_for_processor;
    if (track.has_left_wait) {
      thread.frames = std::make_shared<const trace::Frames>(analysis::outside_item(*thread.frames));
    } else if (source_ == Source::waits || (now - track.since >= shortest_sleep && !may_be_running)) {
      thread.motion = trace::Motion::asleep;
      thread.unmoved_for = std::max(now - track.since, Duration());
    }
  }
  std::ranges::sort(threads, {}, &trace::CapturedThread::id);
  return threads;
}

}  // namespace poolwatch::dotnet::files
