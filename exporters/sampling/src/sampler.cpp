#include "sampling/sampler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "text/duration.hpp"

namespace poolwatch::sampling {
namespace {

using namespace std::chrono_literals;

/// An idle pool is sampled less often, since waking up is most of what an idle daemon costs. An episode's
/// start comes from the age of the queue, so it is still right.
constexpr Duration idle_period = 250ms;
constexpr Duration capture_period = 500ms;
/// A source that has been in one call for this long is taken to hang, and its last answer is dropped.
constexpr Duration longest_call = 2s;
/// Attaching to another process takes longer, and each step of it has a time limit of its own.
constexpr Duration longest_call_to_another_process = 6s;
/// A capture may load debug information first.
constexpr Duration longest_capture = 10s;
/// A dying process may be silent for a while, as when it writes a dump. An answer that is older than this
/// says nothing of how it ended.
constexpr Duration oldest_last_answer = 2min;

/// The text of the exception that is being handled.
std::string current_reason() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "the source failed";
  }
}

bool is_idle(const Observation& before, const Observation& now) {
  return now.completed == before.completed && now.queued == 0 && now.workers && now.workers->active() == 0;
}

/// With no recording to give out ids, a source counts on from the ended ones of its name, whose episodes are
/// listed with its own.
diagnosis::NextEpisodeId episode_ids(const SamplerOptions& options, const SourceInfo& source) {
  if (options.next_episode_id || !options.endings) return options.next_episode_id;
  return [last = options.endings->last_episode_id(source.name)]() mutable { return ++last; };
}

}  // namespace

/// What the sampler shares with its two threads, which outlive it if the source hangs.
class Sampler::State {
 public:
  State(std::shared_ptr<Source> watched, SamplerOptions options)
      : source(std::move(watched)),
        on_notice_(std::move(options.on_notice)),
        on_update_(std::move(options.on_update)),
        endings_(options.endings),
        clock_(std::move(options.read_clocks)),
        tracker_({source->info(), options.thresholds}, clock_.now(), episode_ids(options, source->info())) {}

  /// The sampler's job. A scrape between two samples is not counted as one, so that reading changes nothing.
  std::optional<Duration> observe(bool is_scrape) {
    try {
      add_observation(source->observe(is_scrape ? Depth::scrape : Depth::sample));
      note_presence();
    } catch (const SourceEnded&) {
      // The process of a source that only gives up its name lives on under another.
      if (is_in_this_process(source->info().kind)) note_end();
      has_ended = true;
      fail(current_reason());
      return std::nullopt;
    } catch (const ProcessEnded&) {
      note_end();
      fail_and_rest(current_reason());
    } catch (...) {
      note_presence();
      fail_and_rest(current_reason());
    }
    return due_ - BackgroundCall::Clock::now();
  }

  /// The capturer's job.
  void capture() {
    std::unique_lock lock(mutex_);
    const std::vector<StacksCallback> requests = std::exchange(stack_requests_, {});
    lock.unlock();
    std::shared_ptr<const Stacks> stacks;
    std::string reason = "this source cannot show its stacks";
    try {
      if (auto captured = source->capture_stacks()) stacks = std::make_shared<Stacks>(*std::move(captured));
    } catch (...) {
      reason = current_reason();
    }
    lock.lock();
    stacks_ = tracker_.wants_stacks() ? stacks : nullptr;
    captured_ = BackgroundCall::Clock::now();
    lock.unlock();
    for (const StacksCallback& callback : requests) callback(stacks, reason);
  }

  void fail(const std::string& reason) {
    const std::lock_guard lock(mutex_);
    set_answer_aside();
    failure_ = reason;
    stacks_.reset();
    if (has_ended) publish(tracker_.stop(now()));
    const std::vector<diagnosis::Notice> notices = tracker_.fail(now(), reason);
    if (!has_ended) publish(notices);
  }

  Snapshot snapshot() {
    const std::lock_guard lock(mutex_);
    if (!latest_) return {source->info(), std::nullopt, tracker_.findings(), failure_, source->identity()};
    return {source->info(), latest_, tracker_.findings({.time = now(), .pool = *latest_, .stacks = stacks_}),
            std::nullopt, source->identity()};
  }

  Timeline timeline() const {
    const std::lock_guard lock(mutex_);
    return tracker_.timeline();
  }

  std::vector<BlockedInStack> blocked_stacks() const {
    const std::lock_guard lock(mutex_);
    return tracker_.blocked_stacks();
  }

  void request_stacks(StacksCallback callback) {
    const std::lock_guard lock(mutex_);
    stack_requests_.push_back(std::move(callback));
  }

  void connect(BackgroundCall& capturer) { capturer_ = &capturer; }

  void disconnect() {
    const std::lock_guard lock(mutex_);
    try {
      publish(tracker_.stop(now()));
    } catch (const std::bad_alloc&) {
      // The recording then lacks its stop event, as it does after a kill.
    }
    capturer_ = nullptr;
    on_notice_ = nullptr;
    on_update_ = nullptr;
    endings_ = nullptr;
  }

  const std::shared_ptr<Source> source;
  std::atomic<bool> has_ended = false;

 private:
  void fail_and_rest(const std::string& reason) {
    fail(reason);
    due_ = BackgroundCall::Clock::now() + std::max(source->info().period, idle_period);
  }

  /// The tracker forgets its verdict when the source fails, which may be some time before the source ends.
  void set_answer_aside() {
    if (!latest_) return;
    last_answer_ = {source->info(), std::exchange(latest_, std::nullopt), tracker_.findings(), std::nullopt,
                    answered_as_};
  }

  /// There is a process under the source's name, whether or not it answers.
  void note_presence() {
    if (std::exchange(is_present_, true)) return;
    const std::lock_guard lock(mutex_);
    if (endings_) endings_->note_successor(source->info().name);
  }

  /// A process that never answered leaves nothing to show.
  void note_end() {
    is_present_ = false;
    const std::lock_guard lock(mutex_);
    set_answer_aside();
    if (!last_answer_) return;
    Ending ending{.time = now(), .last = *std::exchange(last_answer_, std::nullopt)};
    if (ending.time - ending.last.findings.time > oldest_last_answer)
      ending.last.findings.diagnosis = {.verdict = Verdict::unknown};
    const auto& process = ending.last.pool->process;
    const bool is_another_process = process && !is_in_this_process(source->info().kind);
    publish(tracker_.stop(
        ending.time, is_another_process ? fmt::format("Process {} ended", process->pid) : "Watching ended"));
    if (!endings_) return;
    Timeline timeline = tracker_.timeline();
    if (!timeline.episodes.empty() && timeline.episodes.back().id != last_episode_of_predecessor_) {
      ending.episode = timeline.episodes.back();
      ending.episode->points = std::vector<Point>();
      last_episode_of_predecessor_ = ending.episode->id;
    }
    endings_->add(std::move(ending), std::move(timeline));
  }

  void add_observation(Observation seen) {
    const auto time = BackgroundCall::Clock::now();
    const std::lock_guard lock(mutex_);
    const bool was_idle = latest_ && is_idle(*latest_, seen);
    const bool is_due = time >= due_ || !latest_;
    latest_ = seen;
    answered_as_ = source->identity();
    last_answer_.reset();
    if (!is_due) return;

    if (time - captured_ > longest_capture) stacks_.reset();
    publish(tracker_.add({.time = now(), .pool = std::move(seen), .stacks = stacks_}));
    if (!tracker_.wants_stacks()) {
      stacks_.reset();
    } else if (capturer_ && time >= capture_due_) {
      capturer_->ask();
      capture_due_ = time + capture_period;
    }
    const bool may_slow_down = was_idle && tracker_.verdict() == Verdict::healthy;
    const Duration period = std::max(source->info().period, may_slow_down ? idle_period : Duration());
    // Samples stay on a fixed schedule, unless this one is over half a period late.
    due_ = (time - due_ < period / 2 ? due_ : time) + period;
  }

  Time now() {
    if (const std::chrono::seconds step = clock_.follow_step(); step != 0s) {
      tracker_.shift(step);
      publish({{true, "the clock was set " + std::string(step > 0s ? "forward" : "back") + " by " +
                          text::spoken(std::chrono::abs(step)) + "; the history has moved with it"}});
    }
    return clock_.now();
  }

  void publish(const std::vector<diagnosis::Notice>& notices) {
    if (on_update_) {
      if (auto update = tracker_.take_news()) on_update_(source->info(), *std::move(update));
    }
    if (!on_notice_) return;
    for (const diagnosis::Notice& notice : notices) on_notice_(source->info(), notice);
  }

  // Only for the sampler's thread.
  BackgroundCall::Clock::time_point due_;
  bool is_present_ = false;
  std::uint64_t last_episode_of_predecessor_ = 0;

  mutable std::mutex mutex_;
  decltype(SamplerOptions::on_notice) on_notice_;
  decltype(SamplerOptions::on_update) on_update_;
  std::shared_ptr<Endings> endings_;
  BackgroundCall* capturer_ = nullptr;
  WallClock clock_;
  diagnosis::Tracker tracker_;
  std::optional<Observation> latest_;
  Identity answered_as_;  ///< When its end is noticed, the source may have its successor's identity.
  std::optional<Snapshot> last_answer_;  ///< While the source fails and has not ended.
  std::optional<std::string> failure_;   ///< Why `latest_` was last dropped.
  std::shared_ptr<const Stacks> stacks_;
  BackgroundCall::Clock::time_point captured_;
  BackgroundCall::Clock::time_point capture_due_;
  std::vector<StacksCallback> stack_requests_;
};

Sampler::Sampler(std::shared_ptr<Source> source, SamplerOptions options)
    : state_(std::make_shared<State>(std::move(source), std::move(options))),
      capturer_("pw-stacks",
                [state = state_](bool) {
                  state->capture();
                  return std::nullopt;
                }),
      observer_("pw-sampler", [state = state_](bool was_asked) { return state->observe(was_asked); }) {
  state_->connect(capturer_);
  // The first scrape needs an earlier sample for its rates. A slow source is not waited for.
  const BackgroundCall::Ticket first = observer_.ask();
  if (info().period < patience) observer_.wait(first, BackgroundCall::Clock::now(), patience);
}

Sampler::~Sampler() { state_->disconnect(); }

Source& Sampler::source() const { return *state_->source; }
bool Sampler::has_ended() const { return state_->has_ended; }
Timeline Sampler::timeline() const { return state_->timeline(); }
Snapshot Sampler::last_snapshot() const { return state_->snapshot(); }
Snapshot Sampler::snapshot() { return snapshot_after(observer_.ask(), BackgroundCall::Clock::now()); }

Snapshot Sampler::snapshot_after(BackgroundCall::Ticket ticket, BackgroundCall::Clock::time_point asked) {
  if (!observer_.wait(ticket, asked, patience)) {
    // A stop of the whole process makes a call look long too, so it gets a moment to end.
    constexpr Duration moment = 20ms;
    const Duration busy = observer_.busy_for();
    const Duration longest = is_in_this_process(info().kind) ? longest_call : longest_call_to_another_process;
    if (busy > longest && !observer_.wait(ticket, asked, busy + moment)) {
      state_->fail("the source has not answered for " + text::spoken(busy));
    }
  }
  return state_->snapshot();
}

Sampler::BlockedStacksReader Sampler::blocked_stacks_reader() const {
  return [weak = std::weak_ptr(state_)] {
    const auto state = weak.lock();
    return state ? state->blocked_stacks() : std::vector<BlockedInStack>();
  };
}

void Sampler::capture_stacks(StacksCallback callback) {
  if (capturer_.busy_for() > longest_capture)
    return callback(nullptr, "the last capture of stacks has not ended");
  state_->request_stacks(std::move(callback));
  capturer_.ask();
}

std::vector<Snapshot> take_snapshots(const std::vector<std::shared_ptr<Sampler>>& samplers) {
  const auto asked = BackgroundCall::Clock::now();
  std::vector<BackgroundCall::Ticket> tickets(samplers.size());
  std::ranges::transform(samplers, tickets.begin(),
                         [](const auto& sampler) { return sampler->observer_.ask(); });
  std::vector<Snapshot> snapshots;
  for (std::size_t i = 0; i < samplers.size(); ++i) {
    Snapshot snapshot = samplers[i]->snapshot_after(tickets[i], asked);
    if (!samplers[i]->has_ended()) snapshots.push_back(std::move(snapshot));
  }
  return snapshots;
}

}  // namespace poolwatch::sampling
