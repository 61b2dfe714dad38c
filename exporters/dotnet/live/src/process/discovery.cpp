#include "process/discovery.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "proc/proc.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet {
namespace {

/// Anybody may read the names of threads. The runtime starts its own before the program can start any.
bool has_runtime_thread(int pid) {
  constexpr std::size_t first_few = 12;
  const std::filesystem::path tasks = proc_folder(pid) / "task";
  std::vector<int> threads = list_ids(tasks);
  threads.resize(std::min(threads.size(), first_few));
  return std::ranges::any_of(threads, [&](int thread) {
    return read_file(tasks / std::to_string(thread) / "comm").value_or("").starts_with(".NET ");
  });
}

std::optional<std::string> switch_that_is_off(int pid) {
  for (const char* name : {"DOTNET_EnableDiagnostics", "DOTNET_EnableDiagnostics_IPC",
                           "COMPlus_EnableDiagnostics", "COMPlus_EnableDiagnostics_IPC"}) {
    if (read_variable(pid, name) == "0") return name;
  }
  return std::nullopt;
}

std::string why_no_socket(const Process& process) {
  if (const auto name = switch_that_is_off(process.pid)) {
    return fmt::format("has diagnostics switched off by {}=0. Start it without that variable", *name);
  }
  const SocketPlace place = socket_place(process);
  const std::string folder = text::printable(place.folder.native());
  if (std::error_code unknown; !is_directory(process.file(place.folder), unknown)) {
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
  if (error == EACCES || error == EPERM) {
    return fmt::format(
        "runs as user {}, and we may not reach it. Run poolwatch with its user and group, or as root with "
        "CAP_SYS_PTRACE and CAP_DAC_OVERRIDE",
        text::printable(process.user()));
  }
  if (error == ENOENT || error == ENOTDIR) return why_no_socket(process);
  return "cannot be reached: " + std::generic_category().message(error);
}

}  // namespace

SocketPlace socket_place(const Process& process) {
  std::string folder = read_variable(process.pid, "TMPDIR").value_or("");
  if (folder.empty()) folder = "/tmp";
  const auto pids = numbers_after(read_file(proc_folder(process.pid) / "status").value_or(""), "NSpid:");
  // Computed and never searched for, since a killed process leaves its socket behind.
  std::string name = fmt::format("dotnet-diagnostic-{}-{}-socket", pids.empty() ? process.pid : pids.back(),
                                 process.start_ticks);

  // The runtime cuts the whole path to what an address holds.
  constexpr std::size_t longest_path = sizeof(sockaddr_un::sun_path) - 1;
  const std::size_t before_name = folder.size() + (folder.ends_with('/') ? 0 : 1);
  if (before_name < longest_path) name.resize(std::min(name.size(), longest_path - before_name));
  return {folder, name};
}

bool has_several_threads(int pid) {
  constexpr nlink_t links_with_one_thread = 3;
  struct stat tasks {};
  return stat((proc_folder(pid) / "task").c_str(), &tasks) == 0 && tasks.st_nlink > links_with_one_thread;
}

bool has_runtime(const Process& process) {
  const SocketPlace place = socket_place(process);
  std::error_code unknown;
  return is_socket(process.file(place.folder / place.name), unknown) || has_runtime_thread(process.pid);
}

AttachError explain_unreachable(const Process& process, int error) {
  return AttachError(process.title() + ' ' + why_unreachable(process, error));
}

}  // namespace poolwatch::dotnet
