#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "diagnosis/tracker.hpp"
#include "recording/errand.hpp"
#include "recording/wall_clock.hpp"
#include "sources/source.hpp"

namespace poolwatch::exporters {

struct RecorderOptions {
  Thresholds thresholds{};
  /// Called with the recorder's lock held, so it must not wait. Never after the recorder has gone.
  std::function<void(const SourceInfo&, const Notice&)> on_notice{};
  WallClock::Read read_clocks = WallClock::read_system;
  /// Gets the news of the timeline, about once a second. It is called as `on_notice` is.
  std::function<void(const SourceInfo&, Timeline)> on_news{};
  NextEpisodeId next_episode_id{};
};

/// Samples one source from construction to destruction, and keeps its verdict, history and episodes. Any
/// thread may call any member, and none waits long for a source that hangs.
class Recorder {
 public:
  /// A source that takes longer than this to answer is shown by its last answer.
  static constexpr std::chrono::milliseconds patience{500};

  /// Gets a capture or, with null, the reason why there is none.
  using TakeStacks = std::function<void(std::shared_ptr<const Stacks>, const std::string& reason)>;

  explicit Recorder(std::shared_ptr<Source> source, RecorderOptions options = {});
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  Source& source() const;
  const SourceInfo& info() const { return source().info(); }
  bool has_ended() const;

  /// Asks the source now. For several sources, take_snapshots() waits for all at once.
  Snapshot snapshot();
  Timeline timeline() const;
  /// Calls `take` once, from any thread, unless the source hangs in this very capture.
  void capture_stacks(TakeStacks take);

 private:
  friend std::vector<Snapshot> take_snapshots(const std::vector<std::shared_ptr<Recorder>>& recorders);
  class State;

  Snapshot snapshot_after(Errand::Ticket ticket, Errand::Clock::time_point asked);

  std::shared_ptr<State> state_;
  Errand capturer_;
  Errand sampler_;
};

/// Of those whose source has not ended.
std::vector<Snapshot> take_snapshots(const std::vector<std::shared_ptr<Recorder>>& recorders);

}  // namespace poolwatch::exporters
