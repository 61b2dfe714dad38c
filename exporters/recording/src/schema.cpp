#include "schema.hpp"

#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include "formats/json_reading.hpp"
#include "formats/json_values.hpp"
#include "recording/folder.hpp"

namespace poolwatch::recording {
namespace {

constexpr std::int64_t application_id = 0x706f6f6c;  // "pool"
constexpr std::int64_t schema_version = 1;
constexpr int busy_timeout_ms = 1000;

// docs/recording.md explains each column. This is a released format: a change needs a new version and a
// migration.
constexpr const char* tables = R"(
CREATE TABLE state (reserved_id INTEGER NOT NULL, pruned_ms INTEGER NOT NULL);
INSERT INTO state VALUES (0, 0);
CREATE TABLE sources (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, unfolded_ms INTEGER);
CREATE TABLE samples (
  source INTEGER NOT NULL, step_s INTEGER NOT NULL, time_ms INTEGER NOT NULL, verdict TEXT NOT NULL,
  queued INTEGER NOT NULL, oldest_queued_ms INTEGER, threads INTEGER, running INTEGER, blocked INTEGER,
  min_threads INTEGER, max_threads INTEGER, completed_per_second REAL, cpu_percent REAL,
  latency_p50_s REAL, latency_p99_s REAL,
  PRIMARY KEY (source, step_s, time_ms)) WITHOUT ROWID;
CREATE TABLE episodes (
  id INTEGER PRIMARY KEY, source INTEGER NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,
  ongoing INTEGER NOT NULL, evidence_bytes INTEGER NOT NULL, body TEXT NOT NULL);
CREATE INDEX episodes_by_time ON episodes (source, start_ms, end_ms, ongoing, evidence_bytes);
CREATE TABLE evidence (
  episode INTEGER PRIMARY KEY REFERENCES episodes ON DELETE CASCADE, samples TEXT NOT NULL, stacks TEXT NOT NULL);
CREATE TABLE events (source INTEGER NOT NULL, time_ms INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX events_by_time ON events (source, time_ms);
)";

void create_tables(SQLite::Database& database) {
  database.exec("PRAGMA auto_vacuum = INCREMENTAL");
  SQLite::Transaction transaction(database);
  database.exec(tables);
  database.exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, schema_version));
  transaction.commit();
}

template <class Number>
std::optional<Number> figure_in(const SQLite::Column& column) {
  return column.isNull() ? std::nullopt : std::optional(static_cast<Number>(column.getDouble()));
}

Point point_in(SQLite::Statement& row) {
  Point point{.time = formats::time_from_ms(row.getColumn(0).getInt64()),
              .queued = row.getColumn(2).getInt64(),
              .threads = figure_in<int>(row.getColumn(4)),
              .min_threads = figure_in<int>(row.getColumn(7)),
              .max_threads = figure_in<int>(row.getColumn(8)),
              .completed_per_second = figure_in<float>(row.getColumn(9)),
              .cpu_percent = figure_in<float>(row.getColumn(10)),
              .latency_p50 = figure_in<float>(row.getColumn(11)),
              .latency_p99 = figure_in<float>(row.getColumn(12)),
              .verdict = formats::read_verdict(row.getColumn(1).getText())};
  if (!row.isColumnNull(3)) point.oldest_queued_age = std::chrono::milliseconds(row.getColumn(3).getInt64());
  if (!row.isColumnNull(5)) point.workers = {row.getColumn(5).getInt(), row.getColumn(6).getInt()};
  return point;
}

}  // namespace

std::unique_ptr<SQLite::Database> open_recording(const std::filesystem::path& folder, Access access) {
  const int flags =
      access == Access::read ? SQLite::OPEN_READONLY : SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE;
  auto database = std::make_unique<SQLite::Database>(recording_file(folder).string(), flags, busy_timeout_ms);
  const bool is_empty = number_from(query(*database, "SELECT count(*) FROM sqlite_master")) == 0;
  if (is_empty && access == Access::read) throw std::runtime_error("nothing has been recorded yet");
  if (is_empty) create_tables(*database);

  const std::int64_t version = number_from(query(*database, "PRAGMA user_version")).value_or(0);
  if (version > schema_version) {
    throw UnusableFolder(
        fmt::format("{} is from a newer poolwatch: it has format {}, and this one reads up to {}",
                    recording_file(folder).string(), version, schema_version));
  }
  if (number_from(query(*database, "PRAGMA application_id")) != application_id) {
    throw DamagedFile("it is another program's database");
  }
  if (access == Access::write) {
    // With a write-ahead log, a commit outlives a kill without waiting for the disk, and readers hold up
    // nobody.
    database->exec(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304;"
        "PRAGMA foreign_keys = ON; PRAGMA cache_size = -512");
  }
  database->exec("PRAGMA temp_store = MEMORY");  // A container may have no /tmp to write to.
  return database;
}

void rethrow_telling_damage() {
  try {
    throw;
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB)
      throw DamagedFile(error.what());
    throw;
  }
}

std::optional<std::int64_t> number_from(SQLite::Statement statement) {
  if (!statement.executeStep() || statement.isColumnNull(0)) return std::nullopt;
  return statement.getColumn(0).getInt64();
}

std::deque<Point> select_points(const SQLite::Database& database, std::int64_t source, const Tier& tier,
                                Time from, Time to) {
  auto rows = query(database, R"(
      SELECT time_ms, verdict, queued, oldest_queued_ms, threads, running, blocked, min_threads, max_threads,
             completed_per_second, cpu_percent, latency_p50_s, latency_p99_s
      FROM samples WHERE source = ? AND step_s = ? AND time_ms BETWEEN ? AND ?)",
                    source, tier.step.count(), formats::in_ms(from), formats::in_ms(to));
  std::deque<Point> points;
  while (rows.executeStep()) points.push_back(point_in(rows));
  return points;
}

void insert_points(const SQLite::Database& database, std::int64_t source, const Tier& tier,
                   const std::deque<Point>& points) {
  auto insert = query(database, "INSERT OR REPLACE INTO samples VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                      source, tier.step.count());
  for (const Point& point : points) {
    int index = 2;
    const auto bind = [&](const auto&... figure) {
      ((figure ? insert.bind(++index, *figure) : insert.bind(++index)), ...);
    };
    const auto& age = point.oldest_queued_age;
    const auto& workers = point.workers;
    insert.bind(++index, formats::in_ms(point.time));
    insert.bind(++index, std::string(to_string(point.verdict)));
    insert.bind(++index, point.queued.value_or(0));
    bind(age ? std::optional(formats::in_ms(*age)) : std::nullopt, point.threads,
         workers ? std::optional(workers->running) : std::nullopt,
         workers ? std::optional(workers->blocked) : std::nullopt, point.min_threads, point.max_threads,
         point.completed_per_second, point.cpu_percent, point.latency_p50, point.latency_p99);
    insert.exec();
    insert.reset();
  }
}

}  // namespace poolwatch::recording
