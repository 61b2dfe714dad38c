#include "samples_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "database.hpp"
#include "formats/json_reading.hpp"
#include "formats/json_values.hpp"
#include "model/series.hpp"
#include "stored_form.hpp"

namespace poolwatch::recording {
namespace {

struct SeriesColumn {
  std::string_view name;
  Series::Access access;
  double scale = 1;  ///< The series is so many times what is stored.
};

/// A column has the name and unit of its series, except for the two that format 1 defined in seconds.
SeriesColumn column_for(const Series& series) {
  if (series.name == "latency_p50_ms") return {"latency_p50_s", series.access, 1000};
  if (series.name == "latency_p99_ms") return {"latency_p99_s", series.access, 1000};
  return {series.name, series.access};
}

/// The columns of the stored series that pass the test, which is also told whether the table has that column.
template <class Test>
std::vector<SeriesColumn> columns_where(const SQLite::Database& database, Test test) {
  std::vector<std::string> present;
  auto rows = query(database, "PRAGMA table_info(samples)");
  while (rows.executeStep()) present.push_back(rows.getColumn("name").getString());

  std::vector<SeriesColumn> columns;
  for (const Series& series : all_series()) {
    const SeriesColumn column = column_for(series);
    const bool is_present = std::ranges::find(present, column.name) != present.end();
    if (series.access.set != nullptr && test(column, is_present)) columns.push_back(column);
  }
  return columns;
}

std::vector<SeriesColumn> present_columns(const SQLite::Database& database) {
  return columns_where(database, [](const SeriesColumn&, bool is_present) { return is_present; });
}

void add_missing_columns(const SQLite::Database& database, const std::deque<Point>& points) {
  const auto is_needed = [&](const SeriesColumn& column, bool is_present) {
    return !is_present && std::ranges::any_of(points, [&](const Point& point) {
      return column.access.get(point).has_value();
    });
  };
  for (const SeriesColumn& column : columns_where(database, is_needed)) {
    query(database, fmt::format("ALTER TABLE samples ADD COLUMN {} REAL", column.name).c_str()).exec();
  }
}

/// As ", blocked, running".
std::string names_of(const std::vector<SeriesColumn>& columns) {
  std::string names;
  for (const SeriesColumn& column : columns) names += fmt::format(", {}", column.name);
  return names;
}

/// Format 1 thinned the running and the blocked apart, so its coarse rows can have more of them than threads.
void cap_running(Point& point) {
  if (!point.workers || !point.threads) return;
  point.workers->running =
      std::min(point.workers->running, std::max(*point.threads - point.workers->blocked, 0));
}

}  // namespace

std::deque<Point> select_points(const SQLite::Database& database, std::int64_t source, const Tier& tier,
                                Time from, Time to) {
  const std::vector<SeriesColumn> columns = present_columns(database);
  const std::string sql = fmt::format(
      "SELECT time_ms, verdict{} FROM samples WHERE source = ? AND step_s = ? AND time_ms BETWEEN ? AND ?",
      names_of(columns));
  auto rows =
      query(database, sql.c_str(), source, tier.step.count(), formats::in_ms(from), formats::in_ms(to));
  std::deque<Point> points;
  while (rows.executeStep()) {
    Point& point = points.emplace_back();
    int index = 0;
    point.time = formats::time_from_ms(rows.getColumn(index++).getInt64());
    point.verdict = verdict_named(rows.getColumn(index++).getText());
    for (const SeriesColumn& column : columns) {
      const SQLite::Column cell = rows.getColumn(index++);
      if (!cell.isNull()) column.access.set(point, cell.getDouble() * column.scale);
    }
    if (tier.step != tiers.front().step) cap_running(point);
  }
  return points;
}

void insert_points(const SQLite::Database& database, std::int64_t source, const Tier& tier,
                   const std::deque<Point>& points, IfPresent if_present) {
  add_missing_columns(database, points);
  const std::vector<SeriesColumn> columns = present_columns(database);
  std::string parameters;
  for (std::size_t i = 0; i < columns.size(); ++i) parameters += ", ?";
  const std::string sql =
      fmt::format("INSERT OR {} INTO samples (source, step_s, time_ms, verdict{}) VALUES (?, ?, ?, ?{})",
                  if_present == IfPresent::replace ? "REPLACE" : "IGNORE", names_of(columns), parameters);
  auto insert = query(database, sql.c_str(), source, tier.step.count());
  constexpr int time_parameter = 3;
  const int attempts = if_present == IfPresent::keep_both ? 1000 : 1;

  for (const Point& point : points) {
    int index = time_parameter;
    insert.bind(++index, std::string(to_string(point.verdict)));
    for (const SeriesColumn& column : columns) {
      if (const std::optional<double> value = column.access.get(point)) {
        insert.bind(++index, *value / column.scale);
      } else {
        insert.bind(++index);
      }
    }
    for (int later_ms = 0; later_ms < attempts; ++later_ms) {
      insert.bind(time_parameter, formats::in_ms(point.time) + later_ms);
      const int inserted = insert.exec();
      insert.reset();
      if (inserted > 0) break;
    }
  }
}

}  // namespace poolwatch::recording
