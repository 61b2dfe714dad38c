#include "maintenance.hpp"

#include <algorithm>
#include <vector>

#include "formats/json_reading.hpp"
#include "formats/json_values.hpp"
#include "model/thinning.hpp"

namespace poolwatch::recording {
namespace {

using formats::in_ms;

// For each source. With the samples, they keep a week of the worst case under 100 MiB.
constexpr std::int64_t most_episodes = 20'000;
constexpr std::int64_t most_evidence_bytes = std::int64_t{32} << 20;
constexpr std::int64_t most_events = 20'000;
/// These are kept before all others. Of the rest, the longest are.
constexpr std::int64_t newest_episodes = 100;

std::vector<std::int64_t> source_ids(SQLite::Statement rows) {
  std::vector<std::int64_t> ids;
  while (rows.executeStep()) ids.push_back(rows.getColumn(0).getInt64());
  return ids;
}

void thin_episodes(const SQLite::Database& database, std::int64_t source) {
  auto by_worth = query(database, R"(
      SELECT id, evidence_bytes FROM episodes WHERE source = ?
      ORDER BY row_number() OVER (ORDER BY start_ms DESC) > ?, end_ms - start_ms DESC, id DESC)",
                        source, newest_episodes);
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  // SQLite has sorted all rows before it gives the first, so the table may change meanwhile.
  while (by_worth.executeStep()) {
    const std::int64_t id = by_worth.getColumn(0).getInt64();
    const std::int64_t own_bytes = by_worth.getColumn(1).getInt64();
    bytes += own_bytes;
    if (++count > most_episodes) {
      query(database, "DELETE FROM episodes WHERE id = ?", id).exec();
    } else if (own_bytes > 0 && bytes > most_evidence_bytes) {
      query(database, "DELETE FROM evidence WHERE episode = ?", id).exec();
      query(database, "UPDATE episodes SET evidence_bytes = 0 WHERE id = ?", id).exec();
    }
  }
}

void prune_source(const SQLite::Database& database, std::int64_t source, Time now, Duration retention) {
  for (const Tier& tier : tiers) {
    // A step goes when all of it is too old.
    const Time oldest = now - std::min<Duration>(tier.kept, retention) - tier.step;
    query(database, "DELETE FROM samples WHERE source = ? AND step_s = ? AND time_ms <= ?", source,
          tier.step.count(), in_ms(oldest))
        .exec();
  }
  const std::int64_t oldest_ms = in_ms(now - retention);
  query(database, "DELETE FROM episodes WHERE source = ?1 AND start_ms < ?2 AND end_ms < ?2", source,
        oldest_ms)
      .exec();
  thin_episodes(database, source);
  query(database, R"(
      DELETE FROM events WHERE source = ?1 AND time_ms < max(?2, coalesce(
        (SELECT time_ms FROM events WHERE source = ?1 ORDER BY time_ms DESC LIMIT 1 OFFSET ?3), 0)))",
        source, oldest_ms, most_events)
      .exec();
}

}  // namespace

void fold(const SQLite::Database& database) {
  for (const std::int64_t source :
       source_ids(query(database, "SELECT id FROM sources WHERE unfolded_ms NOT NULL"))) {
    const Time unfolded = formats::time_from_ms(
        number_from(query(database, "SELECT unfolded_ms FROM sources WHERE id = ?", source)).value_or(0));
    for (std::size_t i = 1; i < tiers.size(); ++i) {
      const Time from = step_start(unfolded, tiers[i].step);
      auto points = select_points(database, source, tiers[i - 1], from, Time::max());
      // With a short retention, the finer tier may have lost the first part of a step.
      const auto first_so_far = select_points(database, source, tiers[i], from, from);
      points.insert(points.begin(), first_so_far.begin(), first_so_far.end());
      insert_points(database, source, tiers[i], thinned(points, tiers[i].step));
    }
    query(database, "UPDATE sources SET unfolded_ms = NULL WHERE id = ?", source).exec();
  }
}

void prune(SQLite::Database& database, Time now, Duration retention) {
  for (const std::int64_t source : source_ids(query(database, "SELECT id FROM sources"))) {
    prune_source(database, source, now, retention);
  }
  database.exec(R"(
      DELETE FROM sources WHERE NOT EXISTS (SELECT 1 FROM samples WHERE source = sources.id)
                            AND NOT EXISTS (SELECT 1 FROM episodes WHERE source = sources.id)
                            AND NOT EXISTS (SELECT 1 FROM events WHERE source = sources.id))");
  query(database, "UPDATE state SET pruned_ms = ?", in_ms(now)).exec();
  database.exec("PRAGMA incremental_vacuum");
}

void close_after_kill(const SQLite::Database& database) {
  for (const std::int64_t source : source_ids(query(database, "SELECT id FROM sources"))) {
    query(database, "UPDATE episodes SET ongoing = 0 WHERE source = ? AND ongoing", source).exec();
    query(database, R"(
        INSERT INTO events
        SELECT ?1, max(time_ms,
                       coalesce((SELECT max(time_ms) FROM samples WHERE source = ?1 AND step_s = 1), 0),
                       coalesce((SELECT max(end_ms) FROM episodes WHERE source = ?1), 0)),
               'stop', 'The recording broke off: poolwatch was killed, or could not write'
        FROM (SELECT time_ms, kind FROM events WHERE source = ?1 ORDER BY time_ms DESC, rowid DESC LIMIT 1)
        WHERE kind != 'stop')",
          source)
        .exec();
  }
}

}  // namespace poolwatch::recording
