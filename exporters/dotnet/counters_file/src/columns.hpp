#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "row.hpp"
#include "timestamps.hpp"

namespace poolwatch::counters_file {

/// The counters that a diagnosis uses.
enum class Counter : std::uint8_t {
  queue_length,
  queue_change,  ///< .NET 9 declares the queue's length and the thread count as counters, so a file has
  thread_count,  ///< only their change in each tick.
  thread_change,
  completed,  ///< In the tick, as are the CPU and pause times.
  cpu_percent,
  user_seconds,
  system_seconds,
  processors,
  gc_pause_seconds,
  // Only `poolwatch collect` writes the rest.
  running,
  blocked,
  oldest_age_seconds,
  verdict,  ///< The value of a Verdict.
};
inline constexpr std::size_t counter_count = static_cast<std::size_t>(Counter::verdict) + 1;

/// One counter's rows, in the order of the file. The vectors are of one length.
struct Column {
  std::vector<Timestamp> stamps{};
  std::vector<double> values{};
  std::vector<std::size_t> lines{};
  std::vector<bool> may_be_thousands{};
};

/// Sorts a file's rows by counter, under whichever name a runtime or a tool gives each.
class Columns {
 public:
  /// Ignores a row of any other counter. Throws std::runtime_error.
  void add(const Row& row);
  /// Call after the last row.
  void resolve_thousands();

  const Column& operator[](Counter counter) const { return columns_[static_cast<std::size_t>(counter)]; }
  /// What the name of a rate says, as in "(Count / 5 sec)".
  std::optional<Milliseconds> stated_interval() const { return stated_interval_; }
  bool is_from_poolwatch() const { return is_from_poolwatch_; }
  bool has_any_row() const { return has_any_row_; }

 private:
  std::array<Column, counter_count> columns_{};
  std::size_t rows_kept_ = 0;
  std::optional<Milliseconds> stated_interval_;
  bool is_from_poolwatch_ = false;
  bool has_any_row_ = false;
};

}  // namespace poolwatch::counters_file
