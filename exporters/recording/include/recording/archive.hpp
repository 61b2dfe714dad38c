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

struct ArchiveOptions {
  std::filesystem::path folder{};
  Duration retention = std::chrono::days(7);
  /// From any thread, and it must not wait. Never after the archive has gone.
  std::function<void(const diagnosis::Notice&)> on_notice{};
};

/// Takes the samplers' news to disk, on a thread of its own, so that no disk holds up anybody. While the
/// disk fails, the news of the last 15 minutes wait in memory. Any thread may call any member.
class Archive {
 public:
  /// Calls its argument with the recording or, if that cannot be read, with null. It waits for the disk, and
  /// may outlive the archive.
  using Consult = std::function<void(const std::function<void(const Reader*)>&)>;

  /// Throws Refusal. If the disk merely fails, it keeps trying.
  explicit Archive(ArchiveOptions options);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  /// Writes the last news, but waits only briefly for the disk.
  ~Archive();

  /// Makes samplers with these options send their news here, and take their episodes' ids from here. They
  /// must end before this does.
  void subscribe(sampling::SamplerOptions& options);

  Duration retention() const;
  /// Why nothing is being written. Empty if all is well.
  std::string error() const;
  /// Whether the disk has stopped answering, so that a reading would hang too.
  bool is_stalled() const;
  Consult consult() const;

 private:
  class State;

  std::shared_ptr<State> state_;
  sampling::BackgroundCall writer_;
};

}  // namespace poolwatch::recording
