#include "live/socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "live/root.hpp"
#include "proc/proc.hpp"
#include "process/discovery.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::live {
namespace {

std::optional<std::string> switch_that_is_off(int pid) {
  for (const char* name : {"DOTNET_EnableDiagnostics", "DOTNET_EnableDiagnostics_IPC",
                           "COMPlus_EnableDiagnostics", "COMPlus_EnableDiagnostics_IPC"}) {
    if (proc::read_variable(pid, name) == "0") return name;
  }
  return std::nullopt;
}

std::string why_no_socket(const Process& process) {
  if (const auto name = switch_that_is_off(process.pid)) {
    return fmt::format("has diagnostics switched off by {}=0. Start it without that variable", *name);
  }
  const SocketPlace place = socket_place(process);
  const std::string folder = text::printable(place.folder.native());
  if (!Root(process).locate(place.folder).is_open()) {
    return fmt::format(
        "has no diagnostics socket, since its TMPDIR, {}, does not exist. Make that folder and "
        "restart the process",
        folder);
  }
  return fmt::format(
      "has no diagnostics socket in {}. Either it cannot write there (set its TMPDIR to a folder where it "
      "can), "
      "the socket was deleted, or its runtimeconfig.json switches diagnostics off. It makes one when it "
      "starts",
      folder);
}

std::string why_unreachable(const Process& process, int error) {
  if (!process.is_alive()) return "has ended";
  if (error == ECONNREFUSED) {
    return "has a stale diagnostics socket, on which nothing listens. Restart the process to get a new one";
  }
  if (!has_runtime_thread(process.pid)) return "is not a .NET process. `poolwatch ps` lists those that are";
  if (error == ENOTSOCK) {
    return "has a file in place of its diagnostics socket that is not its own socket, and poolwatch leaves "
           "it alone";
  }
  if ((error == EACCES || error == EPERM) && process.user_id() == geteuid()) {
    return "has another group or more capabilities than we have, and mounts of its own. Run poolwatch with "
           "its group "
           "and capabilities, or with CAP_SYS_PTRACE";
  }
  if (error == EACCES || error == EPERM) {
    return fmt::format(
        "runs as user {}, and we may not reach it. Run poolwatch with its user and group, or as root with "
        "CAP_SYS_PTRACE and CAP_DAC_OVERRIDE",
        text::printable(process.user()));
  }
  if (error == ENOENT || error == ENOTDIR) return why_no_socket(process);
  return "cannot be reached: " + std::generic_category().message(error);
}

/// The folder of the socket of this name, by the kernel's list of sockets.
std::optional<std::string> listed_folder(int pid, const std::string& name) {
  const std::string sockets = proc::read_file(proc::proc_folder(pid) / "net/unix").value_or("");
  for (const std::string_view line : text::split(sockets, '\n')) {
    const std::size_t path = line.find(" /");
    if (path != std::string_view::npos && line.ends_with('/' + name))
      return std::string(line.substr(path + 1, line.size() - name.size() - path - 1));
  }
  return std::nullopt;
}

}  // namespace

SocketPlace socket_place(const Process& process) {
  const auto pids =
      proc::numbers_after(proc::read_file(proc::proc_folder(process.pid) / "status").value_or(""), "NSpid:");
  // Computed and never searched for, since a killed process leaves its socket behind.
  std::string name = fmt::format("dotnet-diagnostic-{}-{}-socket", pids.empty() ? process.pid : pids.back(),
                                 process.start_ticks);

  // A process with a capability that we lack hides its variables.
  const bool shows_variables = proc::read_file(proc::proc_folder(process.pid) / "environ").has_value();
  std::string folder =
      (shows_variables ? proc::read_variable(process.pid, "TMPDIR") : listed_folder(process.pid, name))
          .value_or("");
  if (folder.empty()) folder = "/tmp";

  // The runtime cuts the whole path to what an address holds.
  constexpr std::size_t longest_path = sizeof(sockaddr_un::sun_path) - 1;
  const std::size_t before_name = folder.size() + (folder.ends_with('/') ? 0 : 1);
  if (before_name < longest_path) name.resize(std::min(name.size(), longest_path - before_name));
  return {folder, name};
}

proc::Descriptor locate_socket(const Process& process) {
  const SocketPlace place = socket_place(process);
  proc::Descriptor folder = Root(process).locate(place.folder);
  if (!folder.is_open()) return folder;
  proc::Descriptor socket(openat(folder.number(), place.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!socket.is_open()) return socket;
  struct stat status {};
  fstat(socket.number(), &status);
  // A link could lead us to some other service, which would take our connecting for a request.
  if (!S_ISSOCK(status.st_mode) || status.st_nlink != 1 || status.st_uid != process.user_id()) {
    errno = ENOTSOCK;
    return proc::Descriptor(-1);
  }
  return faccessat(AT_FDCWD, path_of(socket).c_str(), W_OK, AT_EACCESS) == 0 ? std::move(socket)
                                                                             : proc::Descriptor(-1);
}

AttachError explain_unreachable(const Process& process, int error) {
  return AttachError(process.title() + ' ' + why_unreachable(process, error));
}

}  // namespace poolwatch::dotnet::live
