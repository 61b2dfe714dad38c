#include "maintenance.hpp"

#include <algorithm>
#include <vector>

#include "database.hpp"
#include "formats/json_reading.hpp"
#include "formats/json_values.hpp"
#include "model/thinning.hpp"
#include "samples_table.hpp"

namespace poolwatch::recording {
namespace {

using formats::in_ms;
using formats::time_from_ms;

// For each source. With the samples, they keep a week of the worst case under 100 MiB.
constexpr std::int64_t most_episodes = 20'000;
constexpr std::int64_t most_evidence_bytes = std::int64_t{32} << 20;
constexpr std::int64_t most_events = 20'000;
/// These are kept before all others. Of the rest, the longest are.
constexpr std::int64_t newest_episodes = 100;

/// An episode with its evidence takes about as much space as so many samples.
constexpr std::int64_t samples_per_episode = 250;

std::vector<std::int64_t> source_ids(const SQLite::Database& database) {
  return numbers_from(query(database, "SELECT id FROM sources"));
}

/// The time of the source's oldest sample that the coarser tiers lack.
std::optional<Time> first_unthinned(const SQLite::Database& database, std::int64_t source) {
  const auto ms = number_from(query(database, "SELECT unfolded_ms FROM sources WHERE id = ?", source));
  return ms ? std::optional(time_from_ms(*ms)) : std::nullopt;
}

void thin_episodes(const SQLite::Database& database, std::int64_t source) {
  auto by_priority = query(database, R"(
      SELECT id, evidence_bytes FROM episodes WHERE source = ?
      ORDER BY row_number() OVER (ORDER BY start_ms DESC) > ?, end_ms - start_ms DESC, id DESC)",
                           source, newest_episodes);
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  // SQLite has sorted all rows before it gives the first, so the table may change meanwhile.
  while (by_priority.executeStep()) {
    const std::int64_t id = by_priority.getColumn(0).getInt64();
    const std::int64_t own_bytes = by_priority.getColumn(1).getInt64();
    bytes += own_bytes;
    if (++count > most_episodes) {
      query(database, "DELETE FROM episodes WHERE id = ?", id).exec();
    } else if (own_bytes > 0 && bytes > most_evidence_bytes) {
      query(database, "DELETE FROM evidence WHERE episode = ?", id).exec();
      query(database, "UPDATE episodes SET evidence_bytes = 0 WHERE id = ?", id).exec();
    }
  }
}

/// Returns how much of the budget it used.
std::int64_t delete_expired_of(const SQLite::Database& database, std::int64_t source, Time now,
                               Duration retention, std::int64_t budget) {
  std::int64_t left = budget;
  const Time oldest = now - retention;
  const Time needed_from = first_unthinned(database, source).value_or(Time::max());
  for (const Tier& tier : tiers) {
    // A step goes when all of it is too old.
    const Time expired = std::max(oldest, std::min<Time>(now - tier.kept, needed_from)) - tier.step;
    left -= query(database, R"(
        DELETE FROM samples WHERE source = ?1 AND step_s = ?2 AND time_ms <= (SELECT max(time_ms) FROM (
          SELECT time_ms FROM samples WHERE source = ?1 AND step_s = ?2 AND time_ms <= ?3 ORDER BY time_ms LIMIT ?4)))",
                  source, tier.step.count(), in_ms(expired), left)
                .exec();
  }
  left -= query(database, R"(
      DELETE FROM events WHERE rowid IN (SELECT rowid FROM events WHERE source = ? AND time_ms < ? LIMIT ?))",
                source, in_ms(oldest), left)
              .exec();
  if (left == 0) return budget;
  left -= samples_per_episode * query(database, R"(
      DELETE FROM episodes WHERE id IN (
        SELECT id FROM episodes WHERE source = ?1 AND start_ms < ?2 AND end_ms < ?2 LIMIT ?3))",
                                      source, in_ms(oldest), left / samples_per_episode + 1)
                                    .exec();
  return budget - std::max<std::int64_t>(left, 0);
}

}  // namespace

void update_coarse_tiers(const SQLite::Database& database) {
  for (const std::int64_t source : source_ids(database)) {
    const std::optional<Time> first = first_unthinned(database, source);
    if (!first) continue;
    const Time last = time_from_ms(
        number_from(query(database, "SELECT unfolded_until_ms FROM sources WHERE id = ?", source))
            .value_or(INT64_MAX));
    for (std::size_t i = 1; i < tiers.size(); ++i) {
      const Time from = step_start(*first, tiers[i].step);
      auto points = select_points(database, source, tiers[i - 1], from, last);
      // The tier's own rows count too, since the finer tier may have lost the samples that they came from.
      const auto so_far = select_points(database, source, tiers[i], from, last);
      points.insert(points.begin(), so_far.begin(), so_far.end());
      insert_points(database, source, tiers[i], thinned(points, tiers[i].step), IfPresent::replace);
    }
    query(database, "UPDATE sources SET unfolded_ms = NULL, unfolded_until_ms = NULL WHERE id = ?", source)
        .exec();
  }
}

Time advance_clock(const SQLite::Database& database, Time system_time, Duration elapsed) {
  const auto stored_ms = [&](const char* sql) { return number_from(query(database, sql)).value_or(0); };
  RetentionClock clock{time_from_ms(stored_ms("SELECT pruned_ms FROM state")),
                       std::chrono::milliseconds(stored_ms("SELECT clock_error_ms FROM state")),
                       std::chrono::milliseconds(stored_ms("SELECT clock_error_for_ms FROM state"))};
  clock.advance(system_time, elapsed);
  query(database, "UPDATE state SET pruned_ms = ?, clock_error_ms = ?, clock_error_for_ms = ?",
        in_ms(clock.time), in_ms(clock.error), in_ms(clock.error_for))
      .exec();
  return clock.now(system_time);
}

bool delete_expired(const SQLite::Database& database, Time now, Duration retention, std::int64_t budget) {
  std::int64_t left = budget;
  for (const std::int64_t source : source_ids(database)) {
    if (left > 0) left -= delete_expired_of(database, source, now, retention, left);
  }
  return left < budget;
}

void delete_excess(const SQLite::Database& database) {
  for (const std::int64_t source : source_ids(database)) {
    thin_episodes(database, source);
    query(database, R"(
        DELETE FROM events WHERE source = ?1 AND time_ms <
          (SELECT time_ms FROM events WHERE source = ?1 ORDER BY time_ms DESC LIMIT 1 OFFSET ?2))",
          source, most_events)
        .exec();
  }
  query(database, R"(
      DELETE FROM sources WHERE NOT EXISTS (SELECT 1 FROM samples WHERE source = sources.id)
                            AND NOT EXISTS (SELECT 1 FROM episodes WHERE source = sources.id)
                            AND NOT EXISTS (SELECT 1 FROM events WHERE source = sources.id))")
      .exec();
}

void close_after_kill(const SQLite::Database& database) {
  for (const std::int64_t source : source_ids(database)) {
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
