#include "recording/reader.hpp"

#include <algorithm>

#include "database.hpp"
#include "formats/json_reading.hpp"
#include "formats/json_values.hpp"
#include "model/thinning.hpp"
#include "recording/folder.hpp"
#include "samples_table.hpp"
#include "stored_form.hpp"
#include "text/text.hpp"

namespace poolwatch::recording {
namespace {

using formats::in_ms;
using formats::time_from_ms;

/// Every query goes through this, so that a damaged page is reported as such.
bool next_row(SQLite::Statement& rows) try { return rows.executeStep(); } catch (...) {
  rethrow_classified();
}

/// From a row that begins with `body`, `ongoing`, `id`, `start_ms` and `end_ms`.
Episode episode_in(SQLite::Statement& row, bool is_being_written) {
  Episode episode = load_episode(row.getColumn(0).getText());
  episode.id = static_cast<std::uint64_t>(row.getColumn(2).getInt64());
  episode.start = episode.diagnosis.since = time_from_ms(row.getColumn(3).getInt64());
  episode.end = time_from_ms(row.getColumn(4).getInt64());
  const bool goes_on = is_being_written && row.getColumn(1).getInt() != 0;
  if (episode.ongoing && !goes_on) {
    episode.ongoing = false;
    episode.cut_off = true;
  }
  return episode;
}

}  // namespace

Reader::Reader(const std::filesystem::path& folder) try
    : is_being_written_(FolderLock::is_held(folder)), database_(open_to_read(folder)) {
  database_->exec("BEGIN");
} catch (...) {
  rethrow_classified();
}

Reader::~Reader() = default;

std::int64_t Reader::id_of(const std::string& source) const {
  auto row = query(*database_, "SELECT id FROM sources WHERE name = ?", text::valid_utf8(source));
  return next_row(row) ? row.getColumn(0).getInt64() : 0;
}

std::vector<SourceInfo> Reader::sources() const {
  auto rows = query(*database_, R"(
      SELECT name, kind FROM sources
      ORDER BY (SELECT max(time_ms) FROM samples WHERE source = sources.id AND step_s = 1) DESC,
               (SELECT max(time_ms) FROM events WHERE source = sources.id) DESC, id)");
  std::vector<SourceInfo> sources;
  while (next_row(rows)) {
    if (const auto kind = enumerator_named<SourceKind>(rows.getColumn(1).getText())) {
      sources.push_back({rows.getColumn(0).getString(), *kind});
    }
  }
  return sources;
}

std::optional<std::string> Reader::source_of(std::uint64_t episode) const {
  auto row =
      query(*database_, "SELECT name FROM episodes JOIN sources ON sources.id = source WHERE episodes.id = ?",
            static_cast<std::int64_t>(episode));
  return next_row(row) ? std::optional(row.getColumn(0).getString()) : std::nullopt;
}

std::optional<Span> Reader::extent(const std::string& source, Time until) const {
  std::optional<Span> extent;
  for (const Tier& tier : tiers) {
    auto row = query(*database_, R"(
        SELECT (SELECT min(time_ms) FROM samples WHERE source = ?1 AND step_s = ?2),
               (SELECT max(time_ms) FROM samples WHERE source = ?1 AND step_s = ?2 AND time_ms <= ?3))",
                     id_of(source), tier.step.count(), in_ms(until));
    if (!next_row(row) || row.isColumnNull(1)) continue;
    const Span own{time_from_ms(row.getColumn(0).getInt64()), time_from_ms(row.getColumn(1).getInt64())};
    if (!extent) extent = own;
    // A coarser tier's first step begins earlier anyway. It counts only if a finer tier lacks all of it.
    if (own.from + tier.step <= extent->from) extent->from = own.from;
  }
  return extent;
}

std::chrono::seconds Reader::finest_step(const std::string& source, Time time) const {
  auto row = query(*database_, "SELECT pruned_ms FROM state");
  const Duration age = time_from_ms(next_row(row) ? row.getColumn(0).getInt64() : 0) - time;
  const auto is_kept = [&](const Tier& tier) {
    if (age <= tier.kept) return true;
    // If the recording's clock is ahead of the system's, a tier reaches further back than that clock says.
    auto older = query(*database_, "SELECT 1 FROM samples WHERE source = ? AND step_s = ? AND time_ms <= ?",
                       id_of(source), tier.step.count(), in_ms(time));
    return next_row(older);
  };
  return std::ranges::find_if(tiers.begin(), tiers.end() - 1, is_kept)->step;
}

std::deque<Point> Reader::points(const std::string& source, Span span, std::chrono::seconds step) const try {
  const std::int64_t id = id_of(source);
  const Tier& tier = *std::find_if(tiers.rbegin(), tiers.rend(),
                                   [&](const Tier& one) { return step.count() % one.step.count() == 0; });
  auto points = select_points(*database_, id, tier, step_start(span.from, tier.step), span.to);
  const auto unfolded_ms = number_from(query(*database_, "SELECT unfolded_ms FROM sources WHERE id = ?", id));
  if (unfolded_ms && tier.step != tiers.front().step) {
    const Time from = std::max(span.from, time_from_ms(*unfolded_ms));
    const auto newest = select_points(*database_, id, tiers.front(), from, span.to);
    points.insert(points.end(), newest.begin(), newest.end());
  }
  return points;
} catch (...) {
  rethrow_classified();
}

std::deque<Episode> Reader::episodes(const std::string& source, Span span, int most) const {
  auto rows = query(*database_, R"(
      WITH inside AS (SELECT id, end_ms - start_ms AS length FROM episodes
                      WHERE source = ?1 AND start_ms <= ?3 AND end_ms >= ?2),
           newest AS (SELECT id FROM inside ORDER BY id DESC LIMIT 100)
      SELECT body, ongoing, id, start_ms, end_ms FROM episodes
      WHERE id IN (SELECT id FROM inside ORDER BY id IN newest DESC, length DESC LIMIT ?4) ORDER BY id)",
                    id_of(source), in_ms(span.from), in_ms(span.to), most);
  std::deque<Episode> episodes;
  while (next_row(rows)) episodes.push_back(episode_in(rows, is_being_written_));
  return episodes;
}

std::optional<Episode> Reader::episode(const std::string& source, std::uint64_t id) const {
  auto row = query(*database_, R"(
      SELECT body, ongoing, id, start_ms, end_ms, samples, stacks
      FROM episodes LEFT JOIN evidence ON episode = id WHERE source = ? AND id = ?)",
                   id_of(source), static_cast<std::int64_t>(id));
  if (!next_row(row)) return std::nullopt;
  Episode episode = episode_in(row, is_being_written_);
  if (!row.isColumnNull("samples")) {
    episode.points = load_points(row.getColumn("samples").getText());
    episode.stacks =
        std::make_shared<Stacks>(load_stacks(row.getColumn("stacks").getText(), episode.diagnosis));
  }
  return episode;
}

std::deque<Change> Reader::changes(const std::string& source, Span span, int most) const {
  auto rows = query(*database_, R"(
      SELECT time_ms, kind, text FROM events WHERE source = ? AND time_ms BETWEEN ? AND ?
      ORDER BY time_ms DESC, rowid DESC LIMIT ?)",
                    id_of(source), in_ms(span.from), in_ms(span.to), most);
  std::deque<Change> changes;
  while (next_row(rows)) {
    if (const auto kind = enumerator_named<ChangeKind>(rows.getColumn(1).getText())) {
      changes.push_front({time_from_ms(rows.getColumn(0).getInt64()), *kind, rows.getColumn(2).getString()});
    }
  }
  return changes;
}

}  // namespace poolwatch::recording
