#include "live/root.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <array>
#include <cerrno>
#include <climits>
#include <deque>
#include <vector>

#include "proc/proc.hpp"

namespace poolwatch::dotnet::live {
namespace {

using proc::Descriptor;

Descriptor failed(int error) {
  errno = error;
  return Descriptor(-1);
}

mode_t type_of(const Descriptor& file) {
  struct stat status {};
  return fstat(file.number(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

/// The kernel's files pass for regular ones, but reading one such as /proc/kmsg takes its data from others.
bool is_of_kernel(const Descriptor& file) {
  struct statfs system {};
  if (fstatfs(file.number(), &system) != 0) return true;
  return system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
         system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC;
}

Descriptor open_root(int pid) {
  const auto open_folder = [](const std::filesystem::path& path) {
    return Descriptor(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  };
  if (Descriptor root = open_folder(proc::proc_folder(pid) / "root"); root.is_open()) return root;
  // A process with a capability that we lack hides its root even from its own user, but not its mounts.
  const int error = errno;
  const auto mounts = proc::read_file(proc::proc_folder(pid) / "mountinfo");
  return mounts && mounts == proc::read_file("/proc/self/mountinfo") ? open_folder("/") : failed(error);
}

}  // namespace

Root::Root(const Process& process) : pid_(process.pid), root_(open_root(process.pid)) { error_ = errno; }

// By hand, since openat2 is refused by older kernels, by container runtimes and by a hardened systemd unit.
Descriptor Root::locate(const std::filesystem::path& path) const {
  constexpr int most_links = 40;
  constexpr std::size_t deepest = 100;
  if (!root_.is_open()) return failed(error_);
  std::error_code hidden;
  const auto whole = path.is_absolute() ? path : read_symlink(proc::proc_folder(pid_) / "cwd", hidden) / path;
  if (hidden) return failed(hidden.value());

  std::deque<std::string> names(whole.begin(), whole.end());
  std::vector<Descriptor> trail;  // From the root down, so that ".." never leaves it.
  for (int links = 0; !names.empty();) {
    const std::string name = std::move(names.front());
    names.pop_front();
    if (name == "/") trail.clear();
    if (name == ".." && !trail.empty()) trail.pop_back();
    if (name.empty() || name == "/" || name == "." || name == "..") continue;

    const int folder = trail.empty() ? root_.number() : trail.back().number();
    Descriptor next(openat(folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!next.is_open()) return next;
    if (links > most_links || trail.size() > deepest) return failed(ELOOP);
    if (type_of(next) != S_IFLNK) {
      trail.push_back(std::move(next));
      continue;
    }
    ++links;
    std::array<char, PATH_MAX> text{};
    if (readlinkat(next.number(), "", text.data(), text.size() - 1) < 0) return failed(errno);
    const std::filesystem::path link(text.data());
    names.insert(names.begin(), link.begin(), link.end());
  }
  return trail.empty() ? Descriptor(fcntl(root_.number(), F_DUPFD_CLOEXEC, 0)) : std::move(trail.back());
}

Descriptor Root::locate_file(const std::filesystem::path& path) const {
  Descriptor file = locate(path);
  return type_of(file) == S_IFREG && !is_of_kernel(file) ? std::move(file) : failed(EINVAL);
}

Descriptor Root::open_file(const std::filesystem::path& path) const {
  const Descriptor file = locate_file(path);
  if (!file.is_open()) return failed(EINVAL);
  return Descriptor(open(path_of(file).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::optional<std::string> Root::read(const std::filesystem::path& path, std::size_t most_bytes) const {
  const Descriptor file = locate_file(path);
  return file.is_open() ? proc::read_file(path_of(file), most_bytes) : std::nullopt;
}

std::filesystem::path path_of(const Descriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.number());
}

}  // namespace poolwatch::dotnet::live
