#include "recording/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace poolwatch::recording {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_name = "lock";

/// As a lock of an open file description, which also keeps out a second writer in this process.
struct flock whole_file() {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 0, .l_pid = 0};
}

}  // namespace

fs::path recording_file(const fs::path& folder) { return folder / "recording.db"; }

void create_private_recording(const fs::path& folder) {
  // Closing a descriptor of an existing database would release the locks that this process has on it.
  const int descriptor =
      ::open(recording_file(folder).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) {
    ::close(descriptor);
  } else if (errno != EEXIST) {
    throw std::system_error(errno, std::generic_category());
  }

  // A file that is shared with its group alone was set so on purpose. One of another owner cannot be changed.
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    const std::string name = file.path().filename();
    const bool is_ours = name.starts_with("recording.db") ||
                         (name.starts_with("damaged-") && name.find(".db") != std::string::npos);
    if (is_ours && (file.status(ignored).permissions() & fs::perms::others_all) != fs::perms::none) {
      fs::permissions(file, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, ignored);
    }
  }
}

FileIdentity identify(const fs::path& file) {
  struct stat status {};
  if (::stat(file.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

fs::path set_aside(const fs::path& folder) {
  const std::string file = recording_file(folder);
  std::string aside;
  for (int number = 1; aside.empty() || fs::exists(aside); ++number) {
    aside = folder / fmt::format("damaged-{}.db", number);
  }
  for (const char* suffix : {"-wal", "-shm", "-journal", ""}) {
    if (fs::exists(file + suffix)) fs::rename(file + suffix, aside + suffix);
  }
  return aside;
}

FolderLock::FolderLock(const fs::path& folder) : file_(folder / lock_name) {
  std::error_code error;
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
    throw UnusableFolder(fmt::format("the state folder {} is a file; give a folder", folder.string()));
  }
  // Stacks and peers are not for every user of the machine.
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  descriptor_ = ::open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (descriptor_ < 0) throw std::system_error(error ? error.value() : errno, std::generic_category());

  struct flock lock = whole_file();
  if (::fcntl(descriptor_, F_OFD_SETLK, &lock) != 0) {
    const int cause = errno;
    ::close(descriptor_);
    if (cause != EAGAIN && cause != EACCES) throw std::system_error(cause, std::generic_category());
    throw UnusableFolder(
        fmt::format("another poolwatch is recording in {}; give each its own state folder", folder.string()));
  }
  identity_ = identify(file_);
}

FolderLock::~FolderLock() { ::close(descriptor_); }

bool FolderLock::is_held(const fs::path& folder) {
  const int descriptor = ::open((folder / lock_name).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  struct flock lock = whole_file();
  const bool is_held = ::fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  ::close(descriptor);
  return is_held;
}

}  // namespace poolwatch::recording
