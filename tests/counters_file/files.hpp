#pragma once

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <chrono>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include "counters_file/counters_file.hpp"

/// Made-up files, in the forms that dotnet-counters writes.
namespace poolwatch::counters_file {

using namespace std::chrono_literals;

/// What a process with four processors did in one second.
struct Second {
  int queued = 0;
  int threads = 4;
  int completed = 500;
  double cpu_percent = 12.5;
  double gc_pause_ms = 0;
};
using Story = std::vector<Second>;

/// Ten quiet seconds, twenty in which the queue grows by 100 each, and ten quiet ones.
inline Story incident(double cpu_percent, double gc_pause_ms = 0) {
  Story story(40);
  for (int second = 0; second < 20; ++second) {
    story[10 + second] = {100 * (second + 1), 5 + second, 40, cpu_percent, gc_pause_ms};
  }
  return story;
}

inline constexpr std::chrono::sys_seconds story_start =
    std::chrono::sys_days(std::chrono::August / 14 / 2025) + 16h + 28min + 39s;

struct FileRow {
  std::chrono::sys_seconds time;
  std::string name;
  double value;
};

inline std::vector<FileRow> legacy_rows(const Story& story, std::chrono::sys_seconds time = story_start,
                                        std::chrono::seconds interval = 1s) {
  std::vector<FileRow> rows;
  const auto count = static_cast<int>(interval.count());
  for (const Second& second : story) {
    const auto add = [&](const std::string& name, double value) { rows.push_back({time, name, value}); };
    add("CPU Usage (%)", second.cpu_percent);
    add("ThreadPool Thread Count", second.threads);
    add("ThreadPool Queue Length", second.queued);
    add(fmt::format("ThreadPool Completed Work Item Count (Count / {} sec)", count),
        1.0 * second.completed * count);
    add("GC Fragmentation (%)", 19.5);
    add(fmt::format("Time paused by GC (ms / {} sec)", count), second.gc_pause_ms * count);
    time += interval;
  }
  return rows;
}

/// Rates begin one tick after levels do, and the queue and the threads are among the rates.
inline std::vector<FileRow> net9_rows(const Story& story) {
  std::vector<FileRow> rows;
  for (std::size_t index = 0; index < story.size(); ++index) {
    const Second& second = story[index];
    const auto add = [&](const char* name, double value) {
      rows.push_back({story_start + 1s * index, name, value});
    };
    if (index > 0)
      add("dotnet.thread_pool.queue.length ({work_item} / 1 sec)", second.queued - story[index - 1].queued);
    add("dotnet.process.cpu.count ({cpu})", 4);
    if (index == 0) continue;
    add("dotnet.gc.pause.time (s / 1 sec)", second.gc_pause_ms / 1000);
    add("dotnet.process.cpu.time (s / 1 sec)[cpu.mode=user]", 3 * second.cpu_percent / 100);
    add("dotnet.process.cpu.time (s / 1 sec)[cpu.mode=system]", second.cpu_percent / 100);
    add("dotnet.thread_pool.work_item.count ({work_item} / 1 sec)", second.completed);
    add("dotnet.thread_pool.thread.count ({thread} / 1 sec)", second.threads - story[index - 1].threads);
  }
  return rows;
}

inline std::string time_text(const std::string& layout, std::chrono::sys_seconds time) {
  return fmt::format(fmt::runtime("{:" + layout + "}"),
                     fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

inline const char* type_of(const FileRow& row) {
  return row.name.find(" sec") == std::string::npos ? "Metric" : "Rate";
}

inline std::string as_csv(const std::vector<FileRow>& rows, const std::string& layout = "%m/%d/%Y %H:%M:%S") {
  std::string file = "Timestamp,Provider,Counter Name,Counter Type,Mean/Increment\r\n";
  for (const FileRow& row : rows) {
    file += fmt::format("{},System.Runtime,{},{},{}\n", time_text(layout, row.time), row.name, type_of(row),
                        row.value);
  }
  return file;
}

inline std::string as_json(const std::vector<FileRow>& rows) {
  std::string file =
      R"({ "TargetProcess": "Shop", "StartTime": "2025-08-14T18:28:38.1234567+02:00", "Events": [)";
  for (const FileRow& row : rows) {
    const std::size_t bracket = std::min(row.name.find('['), row.name.size());
    const std::string tags =
        bracket == row.name.size() ? "" : row.name.substr(bracket + 1, row.name.size() - bracket - 2);
    file +=
        fmt::format(R"({{ "timestamp": "{}.0000000+02:00",  "provider": "System.Runtime",  "name": "{}",  )"
                    R"("tags": "{}",  "counterType": "{}",  "meterTags": "",  "value": {} }},)",
                    time_text("%Y-%m-%dT%H:%M:%S", row.time + 2h), row.name.substr(0, bracket), tags,
                    type_of(row), row.value);
  }
  file.pop_back();
  return file + "]}";
}

struct ReadFile {
  CountersFile file{};
  std::vector<Time> times{};
  std::vector<Observation> ticks{};
  bool can_show_health = true;
};

inline ReadFile read_text(const std::string& text) {
  std::istringstream input(text);
  ReadFile read;
  read.file = read_counters_file(input, [&](const CountersFile& /*file*/, const Reading& reading) {
    read.times.push_back(reading.time);
    read.ticks.push_back(reading.pool);
    if (!reading.doubt.empty()) read.can_show_health = false;
  });
  return read;
}

}  // namespace poolwatch::counters_file
