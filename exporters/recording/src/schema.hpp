#pragma once

#include <SQLiteCpp/Database.h>

/// The recording's tables, and the steps from each format to the next. docs/dashboard.md explains each
/// column.
namespace poolwatch::recording {

/// 0 for a database with no tables. Throws UnusableFolder for a later release's, and DamagedFile for another
/// program's.
int format_of(const SQLite::Database& database);

/// Brings a database of that format to the present one, in one transaction.
void migrate(SQLite::Database& database, int format);

}  // namespace poolwatch::recording
