#include "os/cgroups.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace poolwatch::os {
namespace {

namespace fs = std::filesystem;

using Amount = std::optional<std::int64_t>;

class CgroupFiles {
 public:
  /// Empty if the file is missing, or is not a regular file.
  std::istringstream read(const fs::path& path) {
    constexpr std::size_t most_bytes = std::size_t{16} << 20;  // A mountinfo of 50,000 mounts.
    if (struct stat status{}; stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0) {
      has_failed_ |= errno == EMFILE || errno == ENFILE || errno == ENOMEM;
      return {};
    }
    std::string text;
    std::array<char, 4096> piece;
    for (ssize_t size = 0;
         text.size() < most_bytes && (size = ::read(file, piece.data(), piece.size())) > 0;) {
      text.append(piece.data(), static_cast<std::size_t>(size));
    }
    close(file);
    return std::istringstream(std::move(text));
  }

  /// Absent unless the file begins with a number that is not negative. "No limit" is written `max` or -1.
  Amount number(const fs::path& path) {
    std::int64_t value = 0;
    return read(path) >> value && value >= 0 ? Amount(value) : std::nullopt;
  }

  bool has_failed() const { return has_failed_; }

 private:
  bool has_failed_ = false;
};

/// Version 1 has a hierarchy for each controller. Version 2 has one for all, which names none.
struct Hierarchy {
  int version;
  std::string_view file_system;
  std::string_view controller;
};

bool list_contains(const std::string& comma_separated, std::string_view name) {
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
std::optional<fs::path> find_cgroup(std::istringstream lines, const Hierarchy& hierarchy) {
  std::string id, controllers, path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path)) {
    if (list_contains(controllers, hierarchy.controller)) return path;
  }
  return std::nullopt;
}

/// The folders from `mount_point` down to the cgroup. None if the cgroup is outside the mounted subtree, as
/// another container's is. Both paths begin with "/.." where they are outside the reader's cgroup namespace.
std::vector<fs::path> folders_down_to(const fs::path& cgroup, const fs::path& subtree,
                                      const fs::path& mount_point) {
  auto [name, unmatched] = std::mismatch(cgroup.begin(), cgroup.end(), subtree.begin(), subtree.end());
  if (unmatched != subtree.end() || std::find(name, cgroup.end(), "..") != cgroup.end()) return {};
  std::vector<fs::path> folders{mount_point};
  for (; name != cgroup.end(); ++name) folders.push_back(folders.back() / *name);
  return folders;
}

/// The folders of the cgroup and of its parents, in the mount that shows the most of them.
std::vector<fs::path> mounted_folders(std::istringstream mountinfo, const fs::path& root,
                                      const fs::path& cgroup, const Hierarchy& hierarchy) {
  std::vector<fs::path> most;
  // Lines read "ID PARENT DEVICE SUBTREE MOUNT-POINT OPTION... - TYPE SOURCE CONTROLLERS".
  for (std::string line; std::getline(mountinfo, line);) {
    if (line.find(" - cgroup") == std::string::npos) continue;
    std::istringstream fields(line);
    std::string skipped, subtree, mount_point, type, controllers;
    fields >> skipped >> skipped >> skipped >> subtree >> mount_point;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type >> skipped >> controllers;
    if (type != hierarchy.file_system) continue;
    if (hierarchy.version == 1 && !list_contains(controllers, hierarchy.controller)) continue;
    auto folders = folders_down_to(cgroup, unescaped(subtree), root / unescaped(mount_point).relative_path());
    if (folders.size() >= most.size()) most = std::move(folders);
  }
  return most;
}

std::vector<fs::path> cgroup_folders(CgroupFiles& files, pid_t pid, const fs::path& root,
                                     const Hierarchy& hierarchy) {
  const fs::path self = root / "proc/self";
  const fs::path process = pid == 0 ? self : root / "proc" / std::to_string(pid);
  const auto cgroup = find_cgroup(files.read(process / "cgroup"), hierarchy);
  if (!cgroup) return {};
  auto folders = mounted_folders(files.read(self / "mountinfo"), root, *cgroup, hierarchy);
  if (!folders.empty() || pid == 0) return folders;
  return mounted_folders(files.read(process / "mountinfo"), process / "root", *cgroup, hierarchy);
}

Amount cpu_quota_in(CgroupFiles& files, const fs::path& folder, int version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version == 2) {
    files.read(folder / "cpu.max") >> quota >> period;
  } else {
    files.read(folder / "cpu.cfs_quota_us") >> quota;
    files.read(folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? Amount((quota - 1) / period + 1) : std::nullopt;
}

Amount tasks_left_in(CgroupFiles& files, const fs::path& folder, int /*version*/) {
  const Amount limit = files.number(folder / "pids.max");
  const Amount used = limit ? files.number(folder / "pids.current") : std::nullopt;
  if (!used) return std::nullopt;
  return std::max<std::int64_t>(*limit - *used, 0);
}

Amount memory_left_in(CgroupFiles& files, const fs::path& folder, int version) {
  constexpr std::int64_t unlimited = std::int64_t{1} << 62;  // Version 1 writes "no limit" as nearly 2^63.
  const Amount limit = files.number(folder / (version == 2 ? "memory.max" : "memory.limit_in_bytes"));
  if (!limit || *limit >= unlimited) return std::nullopt;
  const Amount used = files.number(folder / (version == 2 ? "memory.current" : "memory.usage_in_bytes"));
  if (!used) return std::nullopt;

  std::int64_t reclaimable = 0;
  std::istringstream statistics = files.read(folder / "memory.stat");
  std::string key;
  for (std::int64_t bytes = 0; statistics >> key >> bytes;) {
    if (key == (version == 2 ? "inactive_file" : "total_inactive_file")) reclaimable = bytes;
  }
  return std::max<std::int64_t>(*limit - (*used - std::clamp<std::int64_t>(reclaimable, 0, *used)), 0);
}

CgroupLimit tightest_limit(pid_t pid, const fs::path& root, std::string_view controller,
                           Amount (*read_limit)(CgroupFiles&, const fs::path& folder, int version)) {
  CgroupLimit tightest;
  CgroupFiles files;
  for (const Hierarchy& hierarchy : {Hierarchy{2, "cgroup2", ""}, Hierarchy{1, "cgroup", controller}}) {
    for (const fs::path& folder : cgroup_folders(files, pid, root, hierarchy)) {
      std::error_code unreadable;
      tightest.is_visible = tightest.is_visible || fs::is_directory(folder, unreadable);
      const Amount amount = read_limit(files, folder, hierarchy.version);
      if (!amount || (tightest.amount && *tightest.amount <= *amount)) continue;
      tightest.amount = amount;
      tightest.version = hierarchy.version;
    }
  }
  tightest.has_failed = files.has_failed();
  return tightest;
}

}  // namespace

Cgroups::Cgroups(pid_t pid, fs::path root) : pid_(pid), root_(std::move(root)) {}

CgroupLimit Cgroups::cpu_quota() const { return tightest_limit(pid_, root_, "cpu", cpu_quota_in); }
CgroupLimit Cgroups::tasks_left() const { return tightest_limit(pid_, root_, "pids", tasks_left_in); }
CgroupLimit Cgroups::memory_left() const { return tightest_limit(pid_, root_, "memory", memory_left_in); }

}  // namespace poolwatch::os
