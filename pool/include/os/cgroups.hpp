#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>

/// The limits that cgroups, of version 1 or 2, put on a process.
namespace poolwatch::os {

/// The tightest limit among a process's cgroup and that cgroup's parents.
struct CgroupLimit {
  std::optional<std::int64_t> amount{};  ///< Absent if no limit was found.
  int version = 0;                       ///< Of the hierarchy that `amount` comes from.
  bool is_visible = false;  ///< False if no mount shows the cgroup, so that any limit is unknown.
  bool has_failed = false;  ///< A file could not be opened, for want of a descriptor or of memory.
};

/// Each call reads the files anew. They are looked for in our own mounts, and then in those of the process,
/// which is not trusted: only regular files are opened, and only so much of each is read.
class Cgroups {
 public:
  /// Of the process `pid`, where 0 is the caller's. Tests pass a made-up file system as `root`.
  explicit Cgroups(pid_t pid = 0, std::filesystem::path root = "/");

  /// In whole CPUs, rounded up.
  CgroupLimit cpu_quota() const;
  /// How many more threads and processes `pids.max` allows.
  CgroupLimit tasks_left() const;
  /// The bytes left under `memory.max`. Inactive file cache counts as free, since the kernel reclaims it
  /// first.
  CgroupLimit memory_left() const;

 private:
  pid_t pid_;
  std::filesystem::path root_;
};

}  // namespace poolwatch::os
