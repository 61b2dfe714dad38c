#include "database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "recording/folder.hpp"
#include "schema.hpp"

namespace poolwatch::recording {
namespace {

std::unique_ptr<SQLite::Database> connect(const std::filesystem::path& folder, int flags) {
  constexpr int busy_timeout_ms = 1000;
  auto database = std::make_unique<SQLite::Database>(recording_file(folder).string(), flags, busy_timeout_ms);
  // A container may have no /tmp to write to. Debian's default is to overwrite freed pages, which makes
  // deleting need as much free space as it gains.
  database->exec("PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST; PRAGMA foreign_keys = ON");
  return database;
}

void expect_tables(const SQLite::Database& database) {
  if (format_of(database) == 0) throw std::runtime_error("nothing has been recorded yet");
}

}  // namespace

std::unique_ptr<SQLite::Database> open_to_read(const std::filesystem::path& folder) {
  auto database = connect(folder, SQLite::OPEN_READONLY);
  expect_tables(*database);
  return database;
}

std::unique_ptr<SQLite::Database> open_to_write(const std::filesystem::path& folder) {
  create_private_recording(folder);
  auto database = connect(folder, SQLite::OPEN_READWRITE);
  const int format = format_of(*database);
  if (format == 0) database->exec("PRAGMA auto_vacuum = INCREMENTAL");
  // With a write-ahead log, a commit outlives a kill without waiting for the disk, and readers hold up
  // nobody.
  constexpr int page_bytes = 4096;
  database->exec(
      fmt::format("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512;"
                  "PRAGMA journal_size_limit = {}; PRAGMA wal_autocheckpoint = {}",
                  log_bytes, log_bytes / page_bytes));
  migrate(*database, format);
  return database;
}

std::unique_ptr<SQLite::Database> open_alone(const std::filesystem::path& folder) {
  auto database = connect(folder, SQLite::OPEN_READWRITE);
  database->exec("PRAGMA locking_mode = EXCLUSIVE");  // The log's index is then in memory, not in a file.
  expect_tables(*database);
  return database;
}

void check_integrity(const SQLite::Database& database) {
  auto result = query(database, "PRAGMA integrity_check(1)");
  if (!result.executeStep() || result.getColumn(0).getString() != "ok") {
    throw DamagedFile("it fails SQLite's integrity check");
  }
}

void rethrow_classified() {
  try {
    throw;
  } catch (const SQLite::Exception& error) {
    const int code = error.getErrorCode();
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw DamagedFile(error.what());
    if (code == SQLITE_FULL) throw DiskFull(error.what());
    throw;
  }
}

std::optional<std::int64_t> number_from(SQLite::Statement statement) {
  if (!statement.executeStep() || statement.isColumnNull(0)) return std::nullopt;
  return statement.getColumn(0).getInt64();
}

std::vector<std::int64_t> numbers_from(SQLite::Statement statement) {
  std::vector<std::int64_t> numbers;
  while (statement.executeStep()) numbers.push_back(statement.getColumn(0).getInt64());
  return numbers;
}

}  // namespace poolwatch::recording
