#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "live/process.hpp"
#include "proc/descriptor.hpp"

namespace poolwatch::dotnet::live {

/// The file system as a process sees it. The process may be less trusted than we are, and chooses the paths.
/// So every link is resolved inside its root, and what is checked is what is then opened. Any member may
/// hang, as the process's mounts may.
class Root {
 public:
  explicit Root(const Process& process);

  /// A descriptor that only stands for the file, as with O_PATH. If it is not open, `errno` says why. A
  /// relative path begins at the process's working folder.
  proc::Descriptor locate(const std::filesystem::path& path) const;
  /// The same, but not open unless it is a regular file, and none of the kernel's.
  proc::Descriptor locate_file(const std::filesystem::path& path) const;
  /// Such a file, for reading.
  proc::Descriptor open_file(const std::filesystem::path& path) const;
  std::optional<std::string> read(const std::filesystem::path& path,
                                  std::size_t most_bytes = std::size_t{8} << 20) const;

 private:
  int pid_;
  int error_ = 0;  ///< Why `root_` is not open.
  proc::Descriptor root_;
};

/// A path that leads to what the descriptor stands for, whatever has become of its name.
std::filesystem::path path_of(const proc::Descriptor& file);

}  // namespace poolwatch::dotnet::live
