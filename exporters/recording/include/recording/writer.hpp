#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "model/snapshot.hpp"
#include "recording/folder.hpp"

namespace SQLite {
class Database;
}

namespace poolwatch::recording {

struct SourceUpdate {
  SourceKind kind{};
  Timeline timeline{};
};
/// By the source's name.
using Batch = std::map<std::string, SourceUpdate>;

/// Writes a recording. Its user holds the FolderLock. Each member is one transaction, and waits for the disk.
/// They throw DamagedFile, or another exception if the disk fails.
class Writer {
 public:
  /// Throws UnusableFolder too.
  Writer(const std::filesystem::path& folder, Duration retention);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// False once the file has been removed or replaced, when writes would succeed and be lost.
  bool is_intact() const { return identify(file_) == identity_; }

  /// Closes what an earlier process left open. Returns the highest id that it can have given to an episode.
  std::uint64_t recover();
  /// No episode has an id above `reserved_id`, nor will one before the next write.
  void write(const Batch& news, std::uint64_t reserved_id);
  /// Thins and deletes what has grown old. Takes a moment, so it is for now and then.
  void maintain(Time now);
  /// Leaves one file, which can be copied alone and read from a read-only disk.
  void finish();

 private:
  std::filesystem::path file_;
  Duration retention_;
  std::unique_ptr<SQLite::Database> database_;
  FileIdentity identity_;
};

}  // namespace poolwatch::recording
