#include "recording/writer.hpp"

#include <SQLiteCpp/Transaction.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>

#include "database.hpp"
#include "file_watch.hpp"
#include "formats/json_values.hpp"
#include "maintenance.hpp"
#include "samples_table.hpp"
#include "stored_form.hpp"
#include "text/text.hpp"

namespace poolwatch::recording {
namespace {

using formats::in_ms;

std::int64_t add_source(const SQLite::Database& database, const std::string& raw_name, SourceKind kind) {
  const std::string name = text::valid_utf8(raw_name);
  query(database, R"(
      INSERT INTO sources (name, kind) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET kind = ?2 WHERE kind != ?2)",
        name, std::string(to_string(kind)))
      .exec();
  return number_from(query(database, "SELECT id FROM sources WHERE name = ?", name)).value();
}

void write_points(const SQLite::Database& database, std::int64_t source, const std::deque<Point>& points,
                  IfPresent if_present) {
  if (points.empty()) return;
  insert_points(database, source, tiers.front(), points, if_present);
  const auto [oldest, newest] = std::ranges::minmax(points, {}, &Point::time);
  // The end is rounded up, so that this row is rewritten only once in a while.
  const Time until = std::chrono::ceil<std::chrono::minutes>(newest.time + tiers.front().step);
  query(database, R"(
      UPDATE sources SET unfolded_ms = min(?2, coalesce(unfolded_ms, ?2)),
                         unfolded_until_ms = max(?3, coalesce(unfolded_until_ms, ?3))
      WHERE id = ?1 AND NOT coalesce(unfolded_ms <= ?2 AND unfolded_until_ms >= ?3, 0))",
        source, in_ms(oldest.time), in_ms(until))
      .exec();
}

void write_episode(const SQLite::Database& database, std::int64_t source, const Episode& episode) {
  const auto id = static_cast<std::int64_t>(episode.id);
  const std::string samples = store_points(episode.points);
  const std::string stacks = episode.stacks ? store_stacks(*episode.stacks) : "{}";
  query(database, "INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?, ?, ?, ?)", id, source,
        in_ms(episode.start), in_ms(episode.end), static_cast<int>(episode.ongoing),
        std::ssize(samples) + std::ssize(stacks), store_episode(episode))
      .exec();
  query(database, "INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)", id, samples, stacks).exec();
}

void write_change(const SQLite::Database& database, std::int64_t source, const Change& change,
                  IfPresent if_present) {
  query(database, R"(
      INSERT INTO events SELECT ?1, ?2, ?3, ?4
      WHERE ?5 OR NOT EXISTS (SELECT 1 FROM events WHERE source = ?1 AND time_ms = ?2 AND text = ?4))",
        source, in_ms(change.time), std::string(to_string(change.kind)), change.text,
        static_cast<int>(if_present == IfPresent::keep_both))
      .exec();
}

void write_batch(const SQLite::Database& database, const Batch& batch, IfPresent if_present) {
  for (const auto& [name, update] : batch) {
    const std::int64_t source = add_source(database, name, update.kind);
    write_points(database, source, update.timeline.history, if_present);
    for (const Episode& episode : update.timeline.episodes) write_episode(database, source, episode);
    for (const Change& change : update.timeline.changes) write_change(database, source, change, if_present);
  }
}

}  // namespace

Writer::Writer(const std::filesystem::path& folder, Duration retention) try
    : retention_(retention), database_(open_to_write(folder)) {
  query(*database_, "SELECT 1 FROM state").executeStep();  // The first read creates the log and its index.
  files_ = std::make_unique<FileWatch>(folder);
} catch (...) {
  rethrow_classified();
}

Writer::~Writer() {
  if (!interference()) return;
  // Closing normally copies the log into the database, which is safe only if no file has lost any bytes.
  sqlite3_db_config(database_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  const auto& [database, log, index] = *files_;
  if (database.is_unlinked()) {
    // SQLite would apply this log to whichever database has the name next.
    if (!log.is_unlinked()) ::unlink(log.path().c_str());
    if (!index.is_unlinked()) ::unlink(index.path().c_str());
  } else if (!database.has_shrunk() && !log.has_shrunk() && !index.has_shrunk()) {
    // A log that was removed can still be read through this connection, but through no other.
    database_->tryExec("PRAGMA wal_checkpoint(TRUNCATE)");
  }
}

std::optional<std::string> Writer::interference() const { return files_->interference(); }

void Writer::verify() const try { check_integrity(*database_); } catch (...) {
  rethrow_classified();
}

template <class Work>
void Writer::in_transaction(Work work) try {
  SQLite::Transaction transaction(*database_);
  work(*database_);
  transaction.commit();
  files_->note_sizes();
} catch (...) {
  rethrow_classified();
}

std::uint64_t Writer::recover() {
  std::optional<std::int64_t> reserved_id;
  in_transaction([&](const SQLite::Database& database) {
    close_after_kill(database);
    reserved_id = number_from(
        query(database, "SELECT max(reserved_id, coalesce((SELECT max(id) FROM episodes), 0)) FROM state"));
  });
  return static_cast<std::uint64_t>(reserved_id.value_or(0));
}

void Writer::write(const Batch& batch, std::uint64_t reserved_id) {
  in_transaction([&](const SQLite::Database& database) {
    query(database, "UPDATE state SET reserved_id = ?1 WHERE reserved_id != ?1",
          static_cast<std::int64_t>(reserved_id))
        .exec();
    // After the clock is set back, two samples have the same time, and nothing says which of them is right.
    write_batch(database, batch, IfPresent::keep_both);
  });
}

void Writer::restore(const Batch& batch) {
  in_transaction([&](const SQLite::Database& database) { write_batch(database, batch, IfPresent::skip); });
}

void Writer::maintain(Time system_time, Duration elapsed) {
  in_transaction([&](SQLite::Database& database) {
    update_coarse_tiers(database);
    delete_expired(database, advance_clock(database, system_time, elapsed), retention_, INT64_MAX);
    delete_excess(database);
    database.exec("PRAGMA incremental_vacuum");
  });
  checkpoint();
}

void Writer::checkpoint() {
  database_->tryExec("PRAGMA wal_checkpoint(PASSIVE)");  // If it fails, so will a later write.
  files_->note_sizes();
}

void Writer::finish() {
  database_->tryExec("PRAGMA journal_mode = DELETE");  // It fails while another reads, and nothing is lost.
  files_ = std::make_unique<FileWatch>(files_->database.path().parent_path());
}

}  // namespace poolwatch::recording
