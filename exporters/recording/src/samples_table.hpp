#pragma once

#include <SQLiteCpp/Database.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>

#include "model/point.hpp"

/// The table `samples`. It has a column for each series, which is added when that series first has a value.
namespace poolwatch::recording {

/// The samples at one step. Each tier's step is a multiple of the one before, from which it is thinned.
struct Tier {
  std::chrono::seconds step;
  std::chrono::days kept;  ///< Unless the retention is shorter.
};

inline constexpr std::array<Tier, 4> tiers{{{std::chrono::seconds(1), std::chrono::days(1)},
                                            {std::chrono::seconds(10), std::chrono::days(7)},
                                            {std::chrono::minutes(1), std::chrono::days(60)},
                                            {std::chrono::minutes(10), std::chrono::days(3650)}}};

/// What becomes of a point whose time the table has already.
enum class IfPresent : std::uint8_t {
  replace,
  skip,
  keep_both,  ///< The new one is stored a millisecond later, so it is still in the same second.
};

/// Those from `from` to `to`, both included.
std::deque<Point> select_points(const SQLite::Database& database, std::int64_t source, const Tier& tier,
                                Time from, Time to);
void insert_points(const SQLite::Database& database, std::int64_t source, const Tier& tier,
                   const std::deque<Point>& points, IfPresent if_present);

}  // namespace poolwatch::recording
