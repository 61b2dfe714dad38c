#include "recording/writer.hpp"

#include <SQLiteCpp/Transaction.h>

#include <boost/json/serialize.hpp>

#include "formats/json_values.hpp"
#include "maintenance.hpp"
#include "schema.hpp"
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

void write_points(const SQLite::Database& database, std::int64_t source, const std::deque<Point>& points) {
  if (points.empty()) return;
  insert_points(database, source, tiers.front(), points);
  const Time oldest = std::ranges::min(points, {}, &Point::time).time;
  query(database,
        "UPDATE sources SET unfolded_ms = ?2 WHERE id = ?1 AND (unfolded_ms IS NULL OR unfolded_ms > ?2)",
        source, in_ms(oldest))
      .exec();
}

void write_episode(const SQLite::Database& database, std::int64_t source, const Episode& episode) {
  namespace json = boost::json;
  const auto id = static_cast<std::int64_t>(episode.id);
  const std::string samples = json::serialize(formats::columns_json(episode.points));
  const std::string stacks = episode.stacks ? json::serialize(formats::groups_json(*episode.stacks)) : "[]";
  query(database, "INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?, ?, ?, ?)", id, source,
        in_ms(episode.start), in_ms(episode.end), static_cast<int>(episode.ongoing),
        std::ssize(samples) + std::ssize(stacks), json::serialize(formats::episode_json(episode)))
      .exec();
  query(database, "INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)", id, samples, stacks).exec();
}

}  // namespace

Writer::Writer(const std::filesystem::path& folder, Duration retention) try
    : file_(recording_file(folder)),
      retention_(retention),
      database_(open_recording(folder, Access::write)),
      identity_(identify(file_)) {
} catch (...) {
  rethrow_telling_damage();
}

Writer::~Writer() = default;

std::uint64_t Writer::recover() try {
  SQLite::Transaction transaction(*database_);
  close_after_kill(*database_);
  const auto reserved_id = number_from(
      query(*database_, "SELECT max(reserved_id, coalesce((SELECT max(id) FROM episodes), 0)) FROM state"));
  transaction.commit();
  return static_cast<std::uint64_t>(reserved_id.value_or(0));
} catch (...) {
  rethrow_telling_damage();
}

void Writer::write(const Batch& news, std::uint64_t reserved_id) try {
  SQLite::Transaction transaction(*database_);
  query(*database_, "UPDATE state SET reserved_id = ?1 WHERE reserved_id != ?1",
        static_cast<std::int64_t>(reserved_id))
      .exec();
  for (const auto& [name, of_source] : news) {
    const std::int64_t source = add_source(*database_, name, of_source.kind);
    write_points(*database_, source, of_source.timeline.history);
    for (const Episode& episode : of_source.timeline.episodes) write_episode(*database_, source, episode);
    for (const Change& change : of_source.timeline.changes) {
      query(*database_, "INSERT INTO events VALUES (?, ?, ?, ?)", source, in_ms(change.time),
            std::string(to_string(change.kind)), change.text)
          .exec();
    }
  }
  transaction.commit();
} catch (...) {
  rethrow_telling_damage();
}

void Writer::maintain(Time now) try {
  SQLite::Transaction transaction(*database_);
  fold(*database_);
  prune(*database_, now, retention_);
  transaction.commit();
} catch (...) {
  rethrow_telling_damage();
}

void Writer::finish() {
  database_->tryExec("PRAGMA journal_mode = DELETE");  // It fails while another reads, and nothing is lost.
}

}  // namespace poolwatch::recording
