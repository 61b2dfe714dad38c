#pragma once

#include <SQLiteCpp/Database.h>

#include <cstdint>

#include "retention_clock.hpp"

/// What keeps a recording small and correct as it ages. Each runs in its caller's transaction.
namespace poolwatch::recording {

/// Brings the coarser tiers up to date with the finest.
void update_coarse_tiers(const SQLite::Database& database);

/// Advances the recording's clock, and returns the time to count ages from.
Time advance_clock(const SQLite::Database& database, Time system_time, Duration elapsed);

/// Deletes the oldest of what has expired, up to about `budget` samples or as many bytes of other rows. It
/// spares what the coarser tiers still need. Returns whether it deleted anything. It works in every format.
bool delete_expired(const SQLite::Database& database, Time now, Duration retention, std::int64_t budget);

/// Deletes what is past a source's limits, and the sources of which nothing is left.
void delete_excess(const SQLite::Database& database);

/// Closes the episodes that a kill left open, and notes where each source's recording broke off.
void close_after_kill(const SQLite::Database& database);

}  // namespace poolwatch::recording
