#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <shared_mutex>
#include <string>

#include "recording/writer.hpp"

namespace poolwatch::recording {

/// A Writer that carries on when its folder or files are removed, truncated or damaged, and that makes room
/// on a full disk. For one thread. A member that throws has written nothing, and may be called again.
class RecoveringWriter {
 public:
  /// Gets a sentence for the log.
  using Warn = std::function<void(const std::string&)>;

  /// Every Reader in this process must hold `readers` shared. SQLite shares the mapped index among the
  /// connections of a process, so all of them must close before a bad index is forgotten.
  RecoveringWriter(std::filesystem::path folder, Duration retention, std::shared_mutex& readers, Warn warn);

  // These are as Writer's. They throw UnusableFolder, or another exception if the disk fails.
  std::uint64_t recover();
  void write(const Batch& batch, std::uint64_t reserved_id);
  void maintain_if_due();
  void finish();

  /// Makes the next write check the whole file first, and set it aside if it is damaged.
  void suspect_damage();
  /// Whether a damaged file was set aside, and with it the ids that it had reserved.
  bool has_set_aside() const { return has_set_aside_; }

 private:
  using Work = std::function<void(Writer&)>;

  void run(const Work& work);
  void run_once(const Work& work);
  void close_if_interfered_with();
  void close_for_checking();
  void open();
  void set_aside_damaged(const std::string& reason);
  void make_room();

  const std::filesystem::path folder_;
  const Duration retention_;
  std::shared_mutex& readers_;
  const Warn warn_;

  std::optional<FolderLock> lock_;
  std::optional<Writer> writer_;
  /// What has been written since the last checkpoint, and so may be only in the write-ahead log.
  Batch recent_;
  bool may_have_lost_data_ = false;
  bool has_set_aside_ = false;

  // These are times since boot.
  Duration maintained_at_;
  Duration maintenance_due_{};
  Duration checkpoint_due_{};
  Duration pruning_due_{};
};

}  // namespace poolwatch::recording
