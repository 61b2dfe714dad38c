#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <utility>

/// The recording on disk, as docs/dashboard.md gives it.
namespace poolwatch::recording {

/// Another daemon has the folder, a newer version wrote it, or it is a file. Trying again will not help.
class UnusableFolder : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The file is not a recording, or not a whole one.
class DamagedFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class DiskFull : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::filesystem::path recording_file(const std::filesystem::path& folder);

/// Creates an empty recording for its owner alone if there is none, and closes existing files that every user
/// can read. SQLite gives the log and its index the permissions of the database.
void create_private_recording(const std::filesystem::path& folder);

/// Tells a file from another that has taken its name. Nothing if there is none.
using FileIdentity = std::optional<std::pair<dev_t, ino_t>>;
FileIdentity identify(const std::filesystem::path& file);

/// Renames the recording and its write-ahead log, and returns the new name.
std::filesystem::path set_aside(const std::filesystem::path& folder);

/// Keeps other writers out of a folder. The kernel releases it however the process ends.
class FolderLock {
 public:
  /// Creates the folder if it is missing. Throws UnusableFolder or std::system_error.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  /// False once the folder has been removed or replaced.
  bool is_intact() const { return identify(file_) == identity_; }

  /// It takes no lock, so it keeps no daemon from starting.
  static bool is_held(const std::filesystem::path& folder);

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
  FileIdentity identity_;
};

}  // namespace poolwatch::recording
