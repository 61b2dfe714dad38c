#include "file_watch.hpp"

#include <system_error>

namespace poolwatch::recording {

std::uintmax_t FileWatch::File::size() const {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path_, error);
  return error ? 0 : bytes;
}

FileWatch::FileWatch(const std::filesystem::path& folder)
    : database(recording_file(folder)),
      log(recording_file(folder) += "-wal"),
      index(recording_file(folder) += "-shm") {
  note_sizes();
}

void FileWatch::note_sizes() {
  for (File* file : {&database, &log, &index}) file->note_size();
}

std::optional<std::string> FileWatch::interference() const {
  for (const File* file : {&database, &log, &index}) {
    const std::string name = file->path().filename();
    if (file->is_unlinked()) return name + (identify(file->path()) ? " was replaced" : " was removed");
    if (file->has_shrunk()) return name + " was truncated";
  }
  return std::nullopt;
}

bool is_index_truncated(const std::filesystem::path& folder) {
  constexpr std::uintmax_t region_bytes = 32'768;
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(recording_file(folder) += "-shm", error);
  return !error && (bytes == 0 || bytes % region_bytes != 0);
}

}  // namespace poolwatch::recording
