#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

/// Connections to the recording's SQLite database, and small helpers for queries.
namespace poolwatch::recording {

/// The write-ahead log is copied into the database whenever it has grown to about this size.
inline constexpr std::uintmax_t log_bytes = std::uintmax_t{1} << 20;

// Each of these throws UnusableFolder, DamagedFile or SQLite::Exception.

/// Opens a recording of any format up to the present one, and changes nothing.
std::unique_ptr<SQLite::Database> open_to_read(const std::filesystem::path& folder);
/// Creates the recording, or migrates it to the present format.
std::unique_ptr<SQLite::Database> open_to_write(const std::filesystem::path& folder);
/// Opens it in the format that it has, with every other connection locked out. This needs no space on the
/// disk.
std::unique_ptr<SQLite::Database> open_alone(const std::filesystem::path& folder);

/// Reads the whole file, and throws DamagedFile unless it is sound.
void check_integrity(const SQLite::Database& database);

/// Call it in a handler. It throws the exception again, as DamagedFile or DiskFull if SQLite's code says so.
[[noreturn]] void rethrow_classified();

/// A statement with its parameters bound, in order.
template <class... Values>
SQLite::Statement query(const SQLite::Database& database, const char* sql, const Values&... values) {
  SQLite::Statement statement(database, sql);
  [[maybe_unused]] int index = 0;
  (statement.bind(++index, values), ...);
  return statement;
}

/// The first column of the first row. Nothing if there is no row, or it is null.
std::optional<std::int64_t> number_from(SQLite::Statement statement);
/// The first column of every row.
std::vector<std::int64_t> numbers_from(SQLite::Statement statement);

}  // namespace poolwatch::recording
