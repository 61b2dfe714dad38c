#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "proc/proc.hpp"

/// Watches the thread pool of a running .NET process, through the diagnostics socket of its runtime.
namespace poolwatch::dotnet {

using namespace proc;
namespace trace {}
using namespace trace;

/// what() is a whole message for the user: what is wrong, and what to do about it.
class AttachError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One run of one program. A later process with the same pid is another.
struct Process {
  int pid = 0;
  std::uint64_t start_ticks = 0;  ///< Since boot.
  std::string name{};             ///< "Shop", for both `dotnet Shop.dll` and `./Shop`.
  std::vector<std::string> arguments{};

  /// Throws AttachError if there is no such process.
  static Process with_pid(int pid);

  /// Of its assembly or its executable, in any case, with or without ".dll".
  bool has_name(std::string_view wanted) const;
  bool is_alive() const;
  std::string user() const;
  /// As "Shop (pid 412)".
  std::string title() const;
  /// Where we find what the process knows as `path`, also from outside its container.
  std::filesystem::path file(const std::filesystem::path& path) const;
};

/// Every process that has a .NET runtime, attachable or not, oldest first.
std::vector<Process> list_processes();

/// Asks the runtime for its version, such as "9.0.4", which shows that it can be attached to. Throws
/// AttachError.
std::string runtime_version(const Process& process);

}  // namespace poolwatch::dotnet
