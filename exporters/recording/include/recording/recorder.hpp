#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "diagnosis/notices.hpp"
#include "recording/reader.hpp"
#include "sampling/background_call.hpp"
#include "sampling/sampler.hpp"

namespace poolwatch::recording {

struct RecorderOptions {
  std::filesystem::path folder{};
  Duration retention = std::chrono::days(7);
  /// Is called from any thread, and must not wait. It is never called once the recorder is destroyed.
  std::function<void(const diagnosis::Notice&)> on_notice{};
};

/// Writes the samplers' updates to disk on a thread of its own, so that a slow disk holds up nothing else.
/// While the disk fails, the last 15 minutes wait in memory. Any thread may call any member.
class Recorder {
 public:
  /// Calls its argument with the recording or, if that cannot be read, with null. It waits for the disk, and
  /// may outlive the recorder.
  using ReaderAccess = std::function<void(const std::function<void(const Reader*)>&)>;

  /// Throws UnusableFolder. If the disk merely fails, it keeps trying.
  explicit Recorder(RecorderOptions options);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  /// Writes the last updates, but waits only briefly for the disk.
  ~Recorder();

  /// Makes samplers with these options send their updates here, and take their episodes' ids from here. They
  /// must end before this does.
  void subscribe(sampling::SamplerOptions& options);

  Duration retention() const;
  /// Why nothing is being written. Empty if all is well.
  std::string error() const;
  /// Whether the disk has stopped answering, so that a reading would hang too.
  bool is_stalled() const;
  ReaderAccess reader_access() const;

 private:
  class State;

  std::shared_ptr<State> state_;
  sampling::BackgroundCall writer_;
};

}  // namespace poolwatch::recording
