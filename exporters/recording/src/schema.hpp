#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "diagnosis/history.hpp"

namespace poolwatch::recording {

/// The samples at one step. Each tier's step is a multiple of the one before, from which it is *folded*.
struct Tier {
  std::chrono::seconds step;
  std::chrono::days kept;  ///< Unless the retention is shorter.
};

inline constexpr std::array<Tier, 4> tiers{{{std::chrono::seconds(1), std::chrono::days(1)},
                                            {std::chrono::seconds(10), std::chrono::days(7)},
                                            {std::chrono::minutes(1), std::chrono::days(60)},
                                            {std::chrono::minutes(10), std::chrono::days(3650)}}};

enum class Access : std::uint8_t { read, write };

/// For writing, it makes the tables if there are none. Throws UnusableFolder, DamagedFile or
/// SQLite::Exception.
std::unique_ptr<SQLite::Database> open_recording(const std::filesystem::path& folder, Access access);

/// In a handler: throws the exception again, as DamagedFile if it says that the file is damaged.
[[noreturn]] void rethrow_telling_damage();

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

/// Those from `from` to `to`, both included.
std::deque<Point> select_points(const SQLite::Database& database, std::int64_t source, const Tier& tier,
                                Time from, Time to);
void insert_points(const SQLite::Database& database, std::int64_t source, const Tier& tier,
                   const std::deque<Point>& points);

}  // namespace poolwatch::recording
