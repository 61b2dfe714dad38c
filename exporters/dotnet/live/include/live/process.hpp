#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// Watches a running .NET process, through the diagnostics socket of its runtime and through /proc.
namespace poolwatch::dotnet::live {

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
  /// The user with whose rights it makes files. -1 if it has ended.
  std::int64_t user_id() const;
  std::string user() const;
  /// As "Shop (pid 412)".
  std::string title() const;
  /// The assembly that it was started with, as it knows the path. Empty if we may not know.
  std::filesystem::path entry_assembly() const;
};

/// Every process that has a .NET runtime, attachable or not, oldest first.
std::vector<Process> list_processes();

/// Asks the runtime for its version, such as "9.0.4", which shows that it can be attached to. Throws
/// AttachError, also for a version that is too old.
std::string runtime_version(const Process& process);

/// The versions of .NET that poolwatch is tested with. It refuses older ones, and tries newer ones.
inline constexpr int oldest_runtime = 8;
inline constexpr int newest_runtime = 10;
int major_of(std::string_view version);

}  // namespace poolwatch::dotnet::live
