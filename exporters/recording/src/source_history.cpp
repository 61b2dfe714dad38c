#include "recording/source_history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "diagnosis/episodes.hpp"
#include "model/thinning.hpp"
#include "text/text.hpp"

namespace poolwatch::recording {
namespace {

using diagnosis::EpisodeLog;

constexpr int most_listed = 500;
/// A report of a stretch has the samples and stacks of so many of its last episodes.
constexpr std::size_t episodes_with_evidence = 20;
/// A report of an episode shows so much on either side of it.
constexpr std::chrono::minutes surroundings{5};

/// The parts of the span that must come from the recording, given the points or changes that are in memory:
/// what is older than those, and what is newer. The recording has newer ones only after the clock was set
/// back, so a span with no end leaves them out. A part may be empty.
template <class Item>
std::pair<Span, Span> outside(Span span, const std::deque<Item>& in_memory, Time now) {
  constexpr std::chrono::milliseconds tick{1};  // The recording's times are whole milliseconds.
  constexpr Span nothing{Time(tick), Time()};
  if (in_memory.empty()) return {span, nothing};
  const Time first = std::chrono::floor<std::chrono::milliseconds>(in_memory.front().time);
  const Span older{span.from, std::min(span.to, first - tick)};
  if (span.to == Time::max()) return {older, nothing};
  return {older, {std::max(span.from, now + tick), span.to}};
}

/// Leaves out the samples that a wrong clock put far in the future, unless there are no others. With them,
/// all the rest would be a few points of a chart.
std::optional<Span> extent_by(Time now, const Reader& recording, const std::string& source) {
  const std::optional<Span> plausible = recording.extent(source, now + std::chrono::days(1));
  return plausible ? plausible : recording.extent(source);
}

NotFound no_episode(std::uint64_t id) { return NotFound(fmt::format("episode {} is not kept", id)); }

}  // namespace

SourceHistory::SourceHistory(SourceInfo source, Timeline memory, const Reader* recording)
    : source_(std::move(source)), memory_(std::move(memory)), recording_(recording) {}

SourceHistory SourceHistory::recorded(const Reader& recording, const std::optional<std::string>& name,
                                      std::optional<std::uint64_t> episode) {
  const std::optional<std::string> wanted = name || !episode ? name : recording.source_of(*episode);
  if (episode && !wanted) throw no_episode(*episode);
  std::string others;
  for (const SourceInfo& source : recording.sources()) {
    if (!wanted || source.name == wanted)
      return {source, {.time = std::chrono::system_clock::now()}, &recording};
    others += fmt::format("{} \"{}\"", others.empty() ? "; it has" : ",", text::printable(source.name));
  }
  if (!wanted) throw NotFound("nothing has been recorded yet");
  throw NotFound(fmt::format("the recording has no source \"{}\"{}", text::printable(*wanted), others));
}

std::optional<Span> SourceHistory::extent(Span span) const {
  const bool has_end = span.to != Time::max();
  std::optional<Span> recorded;
  if (recording_)
    recorded =
        has_end ? recording_->extent(source_.name) : extent_by(memory_.time, *recording_, source_.name);
  if (memory_.history.empty()) return recorded;
  const Span remembered{memory_.history.front().time, memory_.history.back().time};
  if (!recorded) return remembered;
  const bool has_newer = has_end && recorded->to > memory_.time;
  return Span{std::min(recorded->from, remembered.from), has_newer ? recorded->to : remembered.to};
}

Timeline SourceHistory::stretch(Span span) const {
  Timeline stretch{.time = memory_.time, .episodes = episodes(span, most_listed), .changes = changes(span)};
  const std::optional<Span> kept = extent(span);
  if (!kept || span.to < kept->from || kept->to < span.from) return stretch;

  span = {std::chrono::ceil<std::chrono::seconds>(std::max(span.from, kept->from)),
          std::min(span.to, kept->to)};
  stretch.step = step_for(span.to - span.from);
  std::deque<Point> points;
  const auto [older, newer] = outside(span, memory_.history, memory_.time);
  if (recording_ && older.from <= older.to) {
    stretch.step = std::max(stretch.step, recording_->finest_step(source_.name, span.from));
    points = recording_->points(source_.name, older, stretch.step);
  }
  if (recording_ && newer.from <= newer.to) {
    std::ranges::move(recording_->points(source_.name, newer, stretch.step), std::back_inserter(points));
  }
  std::ranges::copy_if(memory_.history, std::back_inserter(points),
                       [&](const Point& point) { return span.holds(point.time); });
  stretch.history = thinned(points, stretch.step);
  if (!points.empty()) stretch.history.front().time = std::max(stretch.history.front().time, span.from);
  return stretch;
}

std::deque<Episode> SourceHistory::episodes(Span span, int most) const {
  std::deque<Episode> found =
      recording_ ? recording_->episodes(source_.name, span, most) : std::deque<Episode>();
  // Where an episode is both in memory and on disk, the copy in memory is newer.
  if (!memory_.episodes.empty()) {
    std::erase_if(found, [&](const Episode& episode) {
      return memory_.episodes.front().id <= episode.id && episode.id <= memory_.episodes.back().id;
    });
  }
  std::ranges::copy_if(memory_.episodes, std::back_inserter(found), [&](const Episode& episode) {
    return episode.start <= span.to && episode.end >= span.from;
  });
  std::ranges::sort(found, {}, &Episode::id);
  while (std::ssize(found) > most) found.pop_front();
  return found;
}

std::deque<Change> SourceHistory::changes(Span span) const {
  std::deque<Change> found;
  const auto [older, newer] = outside(span, memory_.changes, memory_.time);
  if (recording_) found = recording_->changes(source_.name, older, most_listed);
  std::ranges::copy_if(memory_.changes, std::back_inserter(found),
                       [&](const Change& change) { return span.holds(change.time); });
  if (recording_)
    std::ranges::move(recording_->changes(source_.name, newer, most_listed), std::back_inserter(found));
  while (std::ssize(found) > most_listed) found.pop_front();
  return found;
}

std::optional<Episode> SourceHistory::find(std::uint64_t id) const {
  const auto remembered = std::ranges::find(memory_.episodes, id, &Episode::id);
  if (remembered != memory_.episodes.end()) return *remembered;
  return recording_ ? recording_->episode(source_.name, id) : std::nullopt;
}

std::deque<Episode> SourceHistory::last_episodes() const {
  std::deque<Episode> last = episodes({}, EpisodeLog::capacity);
  for (Episode& episode : last) episode = find(episode.id).value_or(episode);
  return last;
}

EpisodeStory SourceHistory::story(std::uint64_t id) const {
  std::optional<Episode> episode = find(id);
  if (!episode) throw no_episode(id);
  const Time lead_up = episode->points.empty() ? episode->start : episode->points.front().time;
  // The recording has the end to the millisecond only.
  const Duration aftermath = episode->cut_off ? std::chrono::milliseconds(1) : EpisodeLog::calm;
  const Span during{std::min(lead_up, episode->start), episode->end + aftermath};
  return {source_, *std::move(episode), changes(during)};
}

Report SourceHistory::report(std::optional<std::uint64_t> episode, Span span) const {
  Report report{.generated = std::chrono::system_clock::now(), .source = source_};
  if (episode) {
    report.story = story(*episode);
    span = {report.story->episode.start - surroundings, report.story->episode.end + surroundings};
  }
  report.stretch = stretch(span);
  std::size_t later = report.stretch.episodes.size();
  for (Episode& listed : report.stretch.episodes) {
    if (--later < episodes_with_evidence) {
      listed = find(listed.id).value_or(listed);
    } else {
      listed.points.clear();
    }
  }
  return report;
}

std::vector<RecordedSource> latest_sources(const Reader& recording) {
  constexpr std::size_t most_sources = 100;
  const Time now = std::chrono::system_clock::now();
  std::vector<RecordedSource> latest;
  for (const SourceInfo& source : recording.sources()) {
    if (const auto extent = extent_by(now, recording, source.name)) latest.push_back({source, extent->to});
    if (latest.size() == most_sources) break;
  }
  return latest;
}

}  // namespace poolwatch::recording
