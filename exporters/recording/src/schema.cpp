#include "schema.hpp"

#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <span>

#include "database.hpp"
#include "recording/folder.hpp"

namespace poolwatch::recording {
namespace {

constexpr std::int64_t application_id = 0x706f6f6c;  // "pool"

constexpr const char* to_format_1 = R"(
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

// ALTER TABLE cannot drop a NOT NULL. Editing the table's definition is the way that SQLite documents for
// it, and unlike a copy of the table it takes no time and no space.
constexpr const char* to_format_2 = R"(
PRAGMA writable_schema = ON;
UPDATE sqlite_master SET sql = replace(sql, 'queued INTEGER NOT NULL', 'queued INTEGER') WHERE name = 'samples';
PRAGMA writable_schema = RESET;
ALTER TABLE state ADD COLUMN clock_error_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE state ADD COLUMN clock_error_for_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sources ADD COLUMN unfolded_until_ms INTEGER;
)";

/// A new recording takes all the steps, so it is the same as a migrated one. A released step never changes.
/// A Reader does not migrate, so its queries must work in every format.
constexpr std::array migration_steps{to_format_1, to_format_2};
constexpr int present_format = migration_steps.size();

}  // namespace

int format_of(const SQLite::Database& database) {
  if (number_from(query(database, "SELECT count(*) FROM sqlite_master")) == 0) return 0;
  const auto format = static_cast<int>(number_from(query(database, "PRAGMA user_version")).value_or(0));
  if (format > present_format) {
    throw UnusableFolder(
        fmt::format("{} is from a newer poolwatch: it has format {}, and this one reads up to {}",
                    database.getFilename(), format, present_format));
  }
  if (format < 1 || number_from(query(database, "PRAGMA application_id")) != application_id) {
    throw DamagedFile("it is another program's database");
  }
  return format;
}

void migrate(SQLite::Database& database, int format) {
  if (format == present_format) return;
  check_integrity(database);  // A damaged file is set aside as it was found.
  SQLite::Transaction transaction(database);
  for (const char* step : std::span(migration_steps).subspan(static_cast<std::size_t>(format)))
    database.exec(step);
  database.exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, present_format));
  transaction.commit();
}

}  // namespace poolwatch::recording
