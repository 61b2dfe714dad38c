#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "recording/folder.hpp"

namespace poolwatch::recording {

/// Notices when another program removes, replaces or truncates one of the three files of an open database.
/// SQLite does not: it goes on writing to a file that nobody can read, or gets SIGBUS from the mapped index.
class FileWatch {
 public:
  class File {
   public:
    explicit File(std::filesystem::path path) : path_(std::move(path)), identity_(identify(path_)) {}

    const std::filesystem::path& path() const { return path_; }
    /// Whether its name now belongs to another file, or to none.
    bool is_unlinked() const { return identify(path_) != identity_; }
    bool has_shrunk() const { return !is_unlinked() && size() < size_; }
    void note_size() { size_ = size(); }

   private:
    std::uintmax_t size() const;

    std::filesystem::path path_;
    FileIdentity identity_;
    std::uintmax_t size_ = 0;
  };

  /// The database must be open, and have been read.
  explicit FileWatch(const std::filesystem::path& folder);

  /// Call it after each transaction, since SQLite itself may have shrunk a file.
  void note_sizes();
  /// As "recording.db-wal was removed". Nothing if all three are as they were left.
  std::optional<std::string> interference() const;

  File database;
  File log;
  File index;
};

/// Whether the index of the write-ahead log is shorter than SQLite maps it. While this process has the
/// database open, any query then raises SIGBUS.
bool is_index_truncated(const std::filesystem::path& folder);

}  // namespace poolwatch::recording
