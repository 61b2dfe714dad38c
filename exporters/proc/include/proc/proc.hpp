#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/process_stats.hpp"

/// What /proc says of a process. It may end at any moment, so any reading may give nothing.
namespace poolwatch::proc {

/// Nothing unless it is a regular file that can be read and has at most `most_bytes`. The path may be the
/// target's choice, and so name a pipe or a device.
std::optional<std::string> read_file(const std::filesystem::path& path,
                                     std::size_t most_bytes = std::size_t{8} << 20);

std::filesystem::path proc_folder(int pid);

/// The entries of /proc or of a `task` folder, in their order.
std::vector<int> list_ids(const std::filesystem::path& folder);

/// The `stat` file of a process or thread.
struct TaskStat {
  std::string name{};
  char state = 0;
  std::uint64_t user_ticks = 0;
  std::uint64_t system_ticks = 0;
  std::int64_t threads = 0;
  std::uint64_t start_ticks = 0;
  std::int64_t virtual_bytes = 0;
  std::int64_t resident_pages = 0;
  int processor = 0;  ///< On which it last ran.

  bool is_stopped() const { return state == 'T' || state == 't'; }
};
std::optional<TaskStat> read_stat(const std::filesystem::path& folder);
std::optional<TaskStat> parse_stat(std::string_view text);

/// The numbers after `key` in its line of a `status` or `limits` file.
std::vector<std::int64_t> numbers_after(std::string_view text, std::string_view key);

/// As the process had it at its start.
std::optional<std::string> read_variable(int pid, std::string_view name);

/// Leaves out its descriptors, which cost more to count, and what only its runtime knows.
std::optional<ProcessStats> read_process(int pid);
/// Fills in how many descriptors it has open, and may have.
void add_descriptors(ProcessStats& stats);
std::optional<std::int64_t> count_open_descriptors(int pid);

}  // namespace poolwatch::proc
