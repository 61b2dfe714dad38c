#include "proc/proc.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <sstream>

#include "proc/descriptor.hpp"
#include "text/text.hpp"

namespace poolwatch::proc {
namespace {

template <typename Number>
Number leading_number(std::string_view text) {
  Number number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::chrono::nanoseconds from_ticks(std::uint64_t ticks) {
  return std::chrono::nanoseconds(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK) * ticks;
}

/// Read once, since it follows the wall clock, and a start time that moved would look like a restart.
std::chrono::system_clock::time_point boot_time() {
  static const auto seconds = numbers_after(read_file("/proc/stat").value_or(""), "btime");
  return std::chrono::system_clock::from_time_t(seconds.empty() ? 0 : seconds.front());
}

}  // namespace

std::optional<std::string> read_file(const std::filesystem::path& path, std::size_t most_bytes) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  if (static_cast<std::size_t>(status.st_size) > most_bytes) return std::nullopt;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));

  std::string content;
  content.reserve(static_cast<std::size_t>(status.st_size));
  std::array<char, 8192> piece;
  while (content.size() <= most_bytes) {
    const ssize_t count = read(file.number(), piece.data(), piece.size());
    if (count == 0) return content;
    if (count < 0) break;
    content.append(piece.data(), static_cast<std::size_t>(count));
  }
  return std::nullopt;
}

std::filesystem::path proc_folder(int pid) { return "/proc/" + std::to_string(pid); }

std::vector<int> list_ids(const std::filesystem::path& folder) {
  std::vector<int> ids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error); entry != end(entry);
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.front() >= '0' && name.front() <= '9') ids.push_back(leading_number<int>(name));
  }
  return ids;
}

std::optional<TaskStat> read_stat(const std::filesystem::path& folder) {
  // Not with read_file(), whose checks would double the cost of what is read most often.
  const Descriptor file(open((folder / "stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 2048> text;
  const ssize_t count = read(file.number(), text.data(), text.size());
  return count > 0 ? parse_stat({text.data(), static_cast<std::size_t>(count)}) : std::nullopt;
}

std::optional<TaskStat> parse_stat(std::string_view text) {
  // The name may hold blanks and brackets itself.
  const std::size_t name_start = text.find('(') + 1;
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string_view::npos) return std::nullopt;
  const auto fields = text::split(text.substr(name_end + 2), ' ');
  if (fields.size() < 22 || fields.front().empty()) return std::nullopt;
  const auto field = [&](std::size_t number) { return fields.at(number - 3); };  // As proc(5) counts them.
  return TaskStat{.name = std::string(text.substr(name_start, name_end - name_start)),
                  .state = field(3).at(0),
                  .user_ticks = leading_number<std::uint64_t>(field(14)),
                  .system_ticks = leading_number<std::uint64_t>(field(15)),
                  .threads = leading_number<std::int64_t>(field(20)),
                  .start_ticks = leading_number<std::uint64_t>(field(22)),
                  .virtual_bytes = leading_number<std::int64_t>(field(23)),
                  .resident_pages = leading_number<std::int64_t>(field(24)),
                  .processor = leading_number<int>(field(39))};
}

std::vector<std::int64_t> numbers_after(std::string_view text, std::string_view key) {
  std::vector<std::int64_t> numbers;
  for (const std::string_view line : text::split(text, '\n')) {
    if (!line.starts_with(key)) continue;
    std::istringstream rest{std::string(line.substr(key.size()))};
    for (std::int64_t number = 0; rest >> number;) numbers.push_back(number);
  }
  return numbers;
}

std::optional<std::string> read_variable(int pid, std::string_view name) {
  const std::string environment = read_file(proc_folder(pid) / "environ").value_or("");
  const std::string start = std::string(name) + '=';
  for (const std::string_view entry : text::split(environment, '\0')) {
    if (entry.starts_with(start)) return std::string(entry.substr(start.size()));
  }
  return std::nullopt;
}

std::optional<ProcessStats> read_process(int pid) {
  const auto stat = read_stat(proc_folder(pid));
  if (!stat) return std::nullopt;
  return ProcessStats{.pid = pid,
                      .start_time = boot_time() + from_ticks(stat->start_ticks),
                      .cpu = {from_ticks(stat->user_ticks), from_ticks(stat->system_ticks)},
                      .threads = stat->threads,
                      .resident_bytes = stat->resident_pages * sysconf(_SC_PAGESIZE),
                      .virtual_bytes = stat->virtual_bytes};
}

std::optional<std::int64_t> count_open_descriptors(int pid) {
  const std::filesystem::path folder = proc_folder(pid) / "fd";
  // Since Linux 6.2 the size is the count. Listing 10,000 connections would cost more than a whole scrape.
  if (struct stat status{}; stat(folder.c_str(), &status) == 0 && status.st_size > 0) return status.st_size;
  const std::vector<int> listed = list_ids(folder);
  if (listed.empty()) return std::nullopt;
  return std::ssize(listed) - (pid == getpid() ? 1 : 0);  // The listing itself takes one of ours.
}

void add_descriptors(ProcessStats& stats) {
  stats.open_descriptors = count_open_descriptors(stats.pid);
  const auto limits =
      numbers_after(read_file(proc_folder(stats.pid) / "limits").value_or(""), "Max open files");
  if (!limits.empty()) stats.max_descriptors = limits.front();
}

}  // namespace poolwatch::proc
