#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "diagnosis/tracker.hpp"
#include "model/source.hpp"
#include "sampling/background_call.hpp"
#include "sampling/endings.hpp"
#include "sampling/wall_clock.hpp"

namespace poolwatch::sampling {

struct SamplerOptions {
  diagnosis::Thresholds thresholds{};
  /// Called with the sampler's lock held, so it must not wait. It is never called once the sampler is
  /// destroyed.
  std::function<void(const SourceInfo&, const diagnosis::Notice&)> on_notice{};
  WallClock::Read read_clocks = WallClock::read_system;
  /// Gets what is new in the timeline, about once a second. It is called as `on_notice` is.
  std::function<void(const SourceInfo&, Timeline)> on_update{};
  diagnosis::NextEpisodeId next_episode_id{};
  std::shared_ptr<Endings> endings{};  ///< Is told when the source or its process ends. It may be null.
};

/// Samples one source from construction to destruction, and keeps its verdict, history and episodes. Any
/// thread may call any member, and none waits long for a source that hangs.
class Sampler {
 public:
  /// A source that takes longer than this to answer is shown by its last answer.
  static constexpr std::chrono::milliseconds patience{500};

  /// Gets a capture or, with null, the reason why there is none.
  using StacksCallback = std::function<void(std::shared_ptr<const Stacks>, const std::string& reason)>;

  /// May be called from any thread, also after the sampler is destroyed. It then gives nothing.
  using BlockedStacksReader = std::function<std::vector<BlockedInStack>()>;

  explicit Sampler(std::shared_ptr<Source> source, SamplerOptions options = {});
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  Source& source() const;
  const SourceInfo& info() const { return source().info(); }
  bool has_ended() const;

  /// Asks the source now. For several sources, take_snapshots() waits for all at once.
  Snapshot snapshot();
  /// By its last answer, without asking it.
  Snapshot last_snapshot() const;
  Timeline timeline() const;
  BlockedStacksReader blocked_stacks_reader() const;
  /// Calls `callback` once, from any thread, unless the source hangs in this very capture.
  void capture_stacks(StacksCallback callback);

 private:
  friend std::vector<Snapshot> take_snapshots(const std::vector<std::shared_ptr<Sampler>>& samplers);
  class State;

  Snapshot snapshot_after(BackgroundCall::Ticket ticket, BackgroundCall::Clock::time_point asked);

  std::shared_ptr<State> state_;
  BackgroundCall capturer_;
  BackgroundCall observer_;
};

/// Of those whose source has not ended.
std::vector<Snapshot> take_snapshots(const std::vector<std::shared_ptr<Sampler>>& samplers);

}  // namespace poolwatch::sampling
