#include "full_disk.hpp"

#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <system_error>

#include "database.hpp"
#include "formats/json_reading.hpp"
#include "maintenance.hpp"
#include "recording/folder.hpp"

namespace poolwatch::recording {
namespace {

/// In samples. The journal of a step of the least size is about ten pages.
constexpr std::int64_t least_budget = 256;
constexpr std::int64_t most_budget = 65'536;

std::filesystem::path reserve_file(const std::filesystem::path& folder) { return folder / "reserve"; }

/// Returns whether there was anything to delete. Throws DiskFull with nothing changed.
bool prune_step(SQLite::Database& database, Time now, Duration retention, std::int64_t budget) try {
  SQLite::Transaction transaction(database);
  const bool has_deleted = delete_expired(database, now, retention, budget);
  database.exec("PRAGMA incremental_vacuum");
  transaction.commit();
  return has_deleted;
} catch (...) {
  rethrow_classified();
}

}  // namespace

bool is_nearly_full(const std::filesystem::path& folder) {
  std::error_code error;
  const std::uintmax_t available = std::filesystem::space(folder, error).available;
  return !error && available < 2 * log_bytes;
}

void take_reserve(const std::filesystem::path& folder) {
  const std::filesystem::path file = reserve_file(folder);
  if (identify(file) || is_nearly_full(folder)) return;
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return;
  if (::posix_fallocate(descriptor, 0, log_bytes) != 0) release_reserve(folder);
  ::close(descriptor);
}

void release_reserve(const std::filesystem::path& folder) { ::unlink(reserve_file(folder).c_str()); }

void prune_in_small_steps(const std::filesystem::path& folder, Duration retention, Time system_time,
                          Duration elapsed) try {
  const auto database = open_alone(folder);
  // The clock is not saved, since there may be no room for that.
  RetentionClock clock{
      formats::time_from_ms(number_from(query(*database, "SELECT pruned_ms FROM state")).value_or(0))};
  clock.advance(system_time, elapsed);
  const Time now = clock.now(system_time);

  // Leaving the write-ahead log frees its space, and lets each commit shrink the file at once. The change
  // itself is one page, and must not need a journal on disk.
  if (database->execAndGet("PRAGMA journal_mode = MEMORY").getString() != "memory") return;
  std::filesystem::remove(recording_file(folder) +=
                          "-shm");  // Nobody uses it while this connection is alone.
  database->exec("PRAGMA locking_mode = NORMAL; PRAGMA journal_mode = DELETE");

  for (std::int64_t budget = least_budget;;) {
    try {
      if (!prune_step(*database, now, retention, budget)) return;
      budget = std::min(2 * budget, most_budget);
    } catch (const DiskFull&) {
      budget /= 4;
    }
    if (budget < least_budget) {
      // Not even the smallest journal fits, so one step has its journal in memory. A kill during that one
      // commit could damage the file; the alternative is never to record again.
      budget = least_budget;
      database->exec("PRAGMA journal_mode = MEMORY");
      if (!prune_step(*database, now, retention, 8 * least_budget)) return;
      database->exec("PRAGMA journal_mode = DELETE");
    }
  }
} catch (...) {
  rethrow_classified();
}

}  // namespace poolwatch::recording
