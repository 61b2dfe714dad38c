#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "model/snapshot.hpp"
#include "recording/folder.hpp"

namespace SQLite {
class Database;
}

namespace poolwatch::recording {

class FileWatch;

/// What is new in one source's timeline.
struct SourceUpdate {
  SourceKind kind{};
  Timeline timeline{};
};
/// By the source's name.
using Batch = std::map<std::string, SourceUpdate>;

/// Writes a recording. Its user holds the FolderLock. Each member is one transaction, and waits for the disk.
/// They throw DamagedFile, DiskFull, or another exception if the disk fails.
class Writer {
 public:
  /// Migrates a recording of an earlier format. Throws UnusableFolder too.
  Writer(const std::filesystem::path& folder, Duration retention);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// What another program has done to the files since the last transaction, as "recording.db-wal was
  /// removed". After that, writes may be lost or end the process, so this writer must only be destroyed.
  std::optional<std::string> interference() const;
  /// Reads the whole file, and throws DamagedFile unless it is sound.
  void verify() const;

  /// Closes what an earlier process left open. Returns the highest id that it can have given to an episode.
  std::uint64_t recover();
  /// No episode has an id above `reserved_id`, nor will one before the next write.
  void write(const Batch& batch, std::uint64_t reserved_id);
  /// Writes those parts of an earlier batch that the recording has lost.
  void restore(const Batch& batch);
  /// Thins and deletes what has grown old, and copies the write-ahead log into the database. It can take a
  /// second. `elapsed` is the time since the last call, by a clock that cannot be set.
  void maintain(Time system_time, Duration elapsed);
  /// Copies the write-ahead log into the database, as far as readers allow. maintain() does so too.
  void checkpoint();
  /// Leaves one file, which can be copied alone and read from a read-only disk.
  void finish();

 private:
  template <class Work>
  void in_transaction(Work work);

  Duration retention_;
  std::unique_ptr<SQLite::Database> database_;
  std::unique_ptr<FileWatch> files_;
};

}  // namespace poolwatch::recording
