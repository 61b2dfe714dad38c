#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/events.hpp"

/// A stay is a time in which a thread does not leave one stack. Whether it waits there is decided later,
/// once the stack's addresses have names.
///
/// On a busy machine a thread also stays where the kernel took its processor away, and others stay behind the
/// locks that it holds. So each stay says how much is proven of it.
namespace poolwatch::dotnet::check {

using SharedStack = std::shared_ptr<const trace::RawStack>;

enum class Witness : std::uint8_t { sampler, wait_event, lock_event };

/// Each includes those before it.
enum class Proof : std::uint8_t {
  began,         ///< The runtime said that the thread began to wait.
  lasted,        ///< For `shortest_stay` or more.
  asleep,        ///< For `shortest_sleep`, without pauses, compiling, or its own waits for a processor.
  unhindered,    ///< The same, also without the time in which any other thread waited for a processor.
  holder_waits,  ///< No stay has this. Only the stack of the lock's holder can show it.
};

/// A wait of 10 ms that is sampled at all is estimated at no less than this.
inline constexpr std::chrono::milliseconds shortest_stay{5};
/// The sampler sees this much of a wait of 10 ms.
inline constexpr std::chrono::milliseconds shortest_sleep{7};
/// Longer than another process goes without a processor on a busy machine.
inline constexpr std::chrono::milliseconds long_stay{250};

struct Stay {
  SharedStack stack{};
  /// If `stack` is cut, an earlier one of the thread that is whole, and so shows whether it is a worker.
  SharedStack whole_stack{};
  /// Where the holder of the lock stayed meanwhile, if it did for `shortest_sleep`.
  SharedStack holder_stack{};
  std::string request_path{};  ///< Of the last request that began on the thread.
  Witness witness = Witness::sampler;
  Proof proof = Proof::began;
  Duration length{};
};

/// Follows the threads of one process. It keeps a few stacks for each live thread, and nothing else.
class StayTracker {
 public:
  explicit StayTracker(std::function<void(const Stay&)> on_stay) : on_stay_(std::move(on_stay)) {}

  /// Takes events in order of time.
  void add(const trace::Event& event);
  /// Ends the stays that still last.
  void finish();

  /// The stacks of the stays that have lasted, and have not been passed on yet.
  std::vector<SharedStack> stacks_in_use() const;

 private:
  using Delays = std::shared_ptr<const trace::DelaysRead>;

  struct OpenStay {
    Stay stay{};
    trace::ThreadId thread = 0;
    trace::Instant began{};
    trace::Instant last_seen{};
    Delays delays_before{};
    int moves = 0;  ///< How often its samples have differed from the one before.

    Duration stretch{};  ///< Sampled time since it or the holder last compiled something.
    Duration longest_stretch{};

    trace::ThreadId holder = 0;
    std::uint64_t holder_compilations = 0;
    Duration behind_holder{};  ///< The longest that the holder stayed in one place meanwhile.
  };

  struct Thread {
    std::optional<OpenStay> open{};
    SharedStack whole_stack{};
    std::string request_path{};
    SharedStack sampled{};
    trace::Instant sampled_at{};
    Delays delays_when_sampled{};
    bool is_leaving_wait = false;  ///< The runtime has said that it ended, but samples may still show it.
    bool is_compiling = false;
    std::uint64_t compilations = 0;
  };

  Thread& thread_of(const trace::Event& event);
  void on_sample(const trace::Event& event, const trace::Sampled& sample);
  void on_wait_began(const trace::Event& event, Witness witness, trace::ThreadId holder);
  void on_wait_ended(const trace::Event& event, Witness witness);
  void on_delays(const trace::DelaysRead& delays);

  void extend(OpenStay& open, trace::Instant time) const;
  void close(Thread& thread, trace::Instant time);
  void forget_ended_threads(trace::Instant time);
  void judge(OpenStay& ended) const;

  std::function<void(const Stay&)> on_stay_;
  std::map<trace::ThreadId, Thread> threads_;
  Delays delays_;                ///< The newest.
  std::vector<OpenStay> ended_;  ///< They wait for the next reading of delays.
  trace::Instant swept_at_{};
};

}  // namespace poolwatch::dotnet::check
