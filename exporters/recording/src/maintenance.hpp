#pragma once

#include "schema.hpp"

/// What keeps a recording small and true as it ages. Each runs in its caller's transaction.
namespace poolwatch::recording {

/// Brings the coarser tiers up to date with the finest.
void fold(const SQLite::Database& database);

/// Deletes what is past the retention, or past a source's limits. It comes after fold().
void prune(SQLite::Database& database, Time now, Duration retention);

/// Closes the episodes that a kill left open, and notes where each source's recording broke off.
void close_after_kill(const SQLite::Database& database);

}  // namespace poolwatch::recording
