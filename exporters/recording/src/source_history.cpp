#include "recording/source_history.hpp"
#include "diagnosis/episodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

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

/// The part of the span that is older than `time`, by the recording's milliseconds.
Span before(Span span, Time time) {
  const std::chrono::milliseconds tick{1};
  return {span.from, std::min<Time>(span.to, std::chrono::floor<std::chrono::milliseconds>(time) - tick)};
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

std::optional<Span> SourceHistory::extent() const {
  const std::optional<Span> recorded = recording_ ? recording_->extent(source_.name) : std::nullopt;
  if (memory_.history.empty()) return recorded;
  const Time first = memory_.history.front().time;
  return Span{recorded ? std::min(recorded->from, first) : first, memory_.history.back().time};
}

Timeline SourceHistory::stretch(Span span) const {
  Timeline stretch{.time = memory_.time, .episodes = episodes(span, most_listed), .changes = changes(span)};
  const std::optional<Span> kept = extent();
  if (!kept || span.to < kept->from || kept->to < span.from) return stretch;

  span = {std::chrono::ceil<std::chrono::seconds>(std::max(span.from, kept->from)),
          std::min(span.to, kept->to)};
  stretch.step = step_for(span.to - span.from);
  std::deque<Point> points;
  const Span older = memory_.history.empty() ? span : before(span, memory_.history.front().time);
  if (recording_ && older.from <= older.to) {
    stretch.step = std::max(stretch.step, recording_->finest_step(span.from));
    points = recording_->points(source_.name, older, stretch.step);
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
  // Memory has the newer word on those that it has.
  if (!memory_.episodes.empty()) {
    std::erase_if(found, [&](const Episode& episode) { return episode.id >= memory_.episodes.front().id; });
  }
  std::ranges::copy_if(memory_.episodes, std::back_inserter(found), [&](const Episode& episode) {
    return episode.start <= span.to && episode.end >= span.from;
  });
  while (std::ssize(found) > most) found.pop_front();
  return found;
}

std::deque<Change> SourceHistory::changes(Span span) const {
  std::deque<Change> found;
  const Span older = memory_.changes.empty() ? span : before(span, memory_.changes.front().time);
  if (recording_) found = recording_->changes(source_.name, older, most_listed);
  std::ranges::copy_if(memory_.changes, std::back_inserter(found),
                       [&](const Change& change) { return span.holds(change.time); });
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
  std::vector<RecordedSource> latest;
  for (const SourceInfo& source : recording.sources()) {
    if (const auto extent = recording.extent(source.name)) latest.push_back({source, extent->to});
    if (latest.size() == most_sources) break;
  }
  return latest;
}

}  // namespace poolwatch::recording
