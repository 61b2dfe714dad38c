#include "os/processor_count.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>
#include <string_view>
#include <vector>

#include "os/heritage.hpp"

namespace poolwatch::os {
namespace {

namespace fs = std::filesystem;

/// What differs between the two versions of cgroups.
struct CgroupVersion {
  std::string_view source;
  std::string_view file_system;
  std::string_view controller;  ///< Version 2 has a single hierarchy, which names none.
  std::string_view quota_file;
  std::string_view period_file;  ///< Version 2 keeps the period in the quota's file.
};

constexpr std::array cgroup_versions{
    CgroupVersion{"cgroup v2 quota", "cgroup2", "", "cpu.max", ""},
    CgroupVersion{"cgroup v1 quota", "cgroup", "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"},
};

struct CgroupFiles {
  fs::path root;
  bool has_failed = false;  ///< For want of a descriptor or of memory.

  std::ifstream open(const fs::path& path) {
    std::ifstream file(root / path);
    has_failed |= !file && (errno == EMFILE || errno == ENFILE || errno == ENOMEM);
    return file;
  }
};

bool lists(const std::string& comma_separated, std::string_view name) {
  return (',' + comma_separated + ',').find(',' + std::string(name) + ',') != std::string::npos;
}

/// mountinfo writes a space or a backslash, which systemd's unit names hold, as `\040` or `\134`.
fs::path unescaped(std::string field) {
  for (auto at = field.find('\\'); at != std::string::npos && at + 4 <= field.size();
       at = field.find('\\', at + 1)) {
    int code = 0;
    std::from_chars(&field[at + 1], &field[at + 4], code, 8);
    field.replace(at, 4, 1, static_cast<char>(code));
  }
  return field;
}

/// Lines read "4:cpu,cpuacct:/docker/1f0c" or "0::/system.slice/shop.service".
std::optional<fs::path> own_cgroup(CgroupFiles& files, const CgroupVersion& version) {
  std::ifstream file = files.open("proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
    if (lists(controllers, version.controller)) return path;
  }
  return std::nullopt;
}

/// The directories of the process's cgroup and of those of its parents that are mounted.
std::vector<fs::path> cgroup_directories(CgroupFiles& files, const CgroupVersion& version) {
  const auto cgroup = own_cgroup(files, version);
  if (!cgroup) return {};

  std::vector<fs::path> directories;
  std::ifstream mounts = files.open("proc/self/mountinfo");
  // Lines read "ID PARENT DEVICE SUBTREE MOUNT-POINT OPTION... - TYPE SOURCE CONTROLLERS".
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string skipped, subtree, mount_point, type, controllers;
    fields >> skipped >> skipped >> skipped >> subtree >> mount_point;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type >> skipped >> controllers;
    if (type != version.file_system) continue;
    if (!version.controller.empty() && !lists(controllers, version.controller)) continue;

    // A container may be given only a subtree, and another's subtree says nothing of this process.
    const fs::path below = cgroup->lexically_relative(unescaped(subtree));
    if (below.empty() || *below.begin() == "..") continue;
    directories.push_back(unescaped(mount_point).relative_path());
    for (const fs::path& name : below) directories.push_back(directories.back() / name);
  }
  return directories;
}

/// In whole CPUs, rounded up. "No quota" is a missing file, `max` in version 2 and -1 in version 1.
std::optional<std::int64_t> quota_in(CgroupFiles& files, const fs::path& directory,
                                     const CgroupVersion& version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  files.open(directory / version.quota_file) >> quota >> period;
  if (!version.period_file.empty()) files.open(directory / version.period_file) >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

int affinity_count(pid_t thread) {
  Affinity mask{};
  if (sched_getaffinity(thread, sizeof mask, mask.data()) != 0 && thread != 0) return affinity_count(0);
  return std::max(1, CPU_COUNT_S(sizeof mask, mask.data()));
}

}  // namespace

ProcessorCount processor_count(pid_t thread) { return processor_count(affinity_count(thread), "/"); }

ProcessorCount processor_count(int allowed_cpus, const fs::path& root) {
  ProcessorCount least{allowed_cpus, "affinity"};
  CgroupFiles files{root};
  for (const CgroupVersion& version : cgroup_versions) {
    for (const fs::path& directory : cgroup_directories(files, version)) {
      const auto quota = quota_in(files, directory, version);
      if (quota && *quota < least.count) least = {static_cast<int>(*quota), std::string(version.source)};
    }
  }
  least.is_certain = !files.has_failed;
  return least;
}

}  // namespace poolwatch::os
