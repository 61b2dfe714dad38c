#include "trace_file.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "account_builder.hpp"
#include "analysis/analysis.hpp"
#include "survey.hpp"
#include "symbol_folders.hpp"
#include "thread_tracks.hpp"
#include "trace/decoder.hpp"
#include "trace/time_order.hpp"

namespace poolwatch::dotnet::files {
namespace {

using namespace std::chrono_literals;
using trace::Event;
using trace::Instant;

/// Returns whether the stream was whole. Throws FormatError.
bool read_events(std::istream& bytes, trace::Decoder::Detail detail, const trace::Decoder::Handler& handler,
                 const std::function<void(std::size_t)>& on_piece) {
  trace::Decoder decoder(handler, detail);
  std::string piece(std::size_t{256} << 10, '\0');
  bytes.clear();
  bytes.seekg(0);
  while (!decoder.is_complete() && bytes.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    const auto count = static_cast<std::size_t>(bytes.gcount());
    decoder.feed({piece.data(), count});
    on_piece(count);
  }
  if (bytes.bad()) throw FileError("the disk failed to read it");
  return decoder.is_complete();
}

/// The second reading of a trace. It turns the samples into captures, gives the events to the analysis in
/// order of time, and observes the pool at a steady beat. If only counters show the pool, and they come less
/// often than each second, it observes once for each reading: one that is seen twice would vote twice.
class Replay {
 public:
  Replay(const Survey& survey, trace::Symbols& symbols, const std::string& name)
      : survey_(survey),
        symbols_(symbols),
        period_(std::clamp<Duration>((survey.end - survey.start) / 40, 50ms, 250ms)),
        counter_interval_(survey.counter_interval()),
        follows_counters_(counter_interval_ > 1s && !(survey.has_samples && survey.has_all_names)),
        beat_(choose_beat()),
        tracks_(survey.has_samples ? ThreadTracks::Source::samples : ThreadTracks::Source::waits),
        analysis_(std::max<Duration>(beat_, 1s)),
        account_({.name = name, .kind = SourceKind::dotnet, .period = beat_}, advice_if_unknown(survey)),
        next_capture_(survey.start + period_),
        next_observation_(follows_counters_ ? Instant::max() : next_capture_) {
    analysis_.add(
        {.time = survey.start, .what = trace::SettingsRead{.processors = survey.began->processors}});
  }

  void add(Event event) {
    // With more, the trace is not in the order that its format promises.
    constexpr std::size_t most_held = 200'000;
    if (const auto* sampled = event.as<trace::Sampled>()) {
      // One thread writes all samples, so they come in order.
      capture_if_due(event.time, [&](Event captured) { order_.add(std::move(captured)); });
      return tracks_.add_sample(event, sampled->is_in_managed_code);
    }
    if (event.as<trace::OrderMark>() != nullptr) return pass_on_until(event.time);
    if (matters(event)) order_.add(std::move(event));
    if (order_.size() > most_held) pass_on_until(Instant::max());
  }

  bool has_read_stacks() const { return has_read_stacks_; }

  /// Call once, after the last event.
  Account finish() {
    pass_on_until(Instant::max());
    observe_until(follows_counters_ ? survey_.end + rest_of_tick
                                    : std::max(survey_.end, survey_.start + period_));
    return std::move(account_).finish();
  }

 private:
  /// The other counters of a tick come within this of the queue's.
  static constexpr Duration rest_of_tick = 100ms;

  Duration choose_beat() const {
    if (follows_counters_) return counter_interval_;
    return survey_.has_counters() ? 1s : period_;
  }

  bool matters(const Event& event) const {
    using namespace trace;
    if (const auto* pause = event.as<PauseBegan>()) return pause->is_for_gc;
    if (const auto* pause = event.as<PauseEnded>()) return pause->is_for_gc;
    if (event.as<WaitBegan>() != nullptr || event.as<WaitEnded>() != nullptr) return !survey_.has_samples;
    return event.as<Method>() == nullptr && event.as<IlMap>() == nullptr && event.as<Module>() == nullptr;
  }

  void capture_if_due(Instant time, const auto& take) {
    // One damaged time in the far future must not end the captures.
    const bool is_due = time >= next_capture_ || next_capture_ - time > 2 * period_;
    if (!is_due || symbols_.code().empty()) return;
    next_capture_ = time + period_;
    if (!survey_.has_all_names && !tracks_.are_all_named(time, symbols_.code())) return;
    has_read_stacks_ = true;
    take({.time = time, .what = trace::Captured{wall_time(time), tracks_.capture(time, symbols_)}});
  }

  void pass_on_until(Instant time) {
    for (const Event& event : order_.take_until(time)) {
      observe_until(std::min(event.time, survey_.end));
      if (event.as<trace::WaitBegan>() != nullptr) tracks_.begin_wait(event);
      if (event.as<trace::WaitEnded>() != nullptr) tracks_.end_wait(event);
      analysis_.add(event);
      const auto* read = event.as<trace::CounterRead>();
      if (follows_counters_ && read != nullptr && read->counter == trace::Counter::queued)
        next_observation_ = std::max(event.time, observed_) + rest_of_tick;
    }
  }

  void observe_until(Instant time) {
    if (follows_counters_) {
      if (next_observation_ > time) return;
      observed_ = std::exchange(next_observation_, Instant::max());
      return account_.add_reading(wall_time(observed_), observe(observed_));
    }
    // Nothing changes in a long silence, and a damaged time may make it last for years.
    constexpr int most_in_one_silence = 200;
    for (int left = most_in_one_silence; next_observation_ <= time; next_observation_ += beat_) {
      if (--left == 0) next_observation_ = time;
      account_.add(wall_time(next_observation_), observe(next_observation_), doubt());
    }
  }

  /// The stacks that could be read may be just those of the calm moments.
  std::string_view doubt() const {
    if (survey_.has_all_names || survey_.has_counters()) return "";
    return "the stacks that can be read show no trouble, but the trace does not name all its methods";
  }

  Observation observe(Instant now) {
    if (!survey_.has_samples && survey_.has_waits)
      capture_if_due(now, [&](const Event& captured) { analysis_.add(captured); });
    Observation seen = analysis_.observe(now);
    // Waits alone cannot show that no worker is blocked, or how many there are.
    if (!survey_.has_samples && seen.workers && seen.workers->blocked == 0) {
      seen.workers.reset();
      seen.own_stacks->latest.reset();
      if (!seen.queued) seen.threads.reset();
    }
    // A queue that was empty some seconds ago must not outweigh the stacks of now.
    if (counter_interval_ > beat_ && seen.queued == 0 && now - seen.read_at.value_or(now) > beat_) {
      seen.queued.reset();
      seen.completed.reset();
    }
    return seen;
  }

  Time wall_time(Instant time) const { return survey_.began->wall_time + (time - survey_.start); }

  const Survey& survey_;
  trace::Symbols& symbols_;
  const Duration period_;  ///< Between captures.
  const Duration counter_interval_;
  const bool follows_counters_;
  const Duration beat_;  ///< Between observations.
  ThreadTracks tracks_;
  trace::TimeOrder order_;
  analysis::Analysis analysis_;
  AccountBuilder account_;
  Instant next_capture_;
  Instant next_observation_;
  Instant observed_ = Instant::min();  ///< The last time, if it follows the counters.
  bool has_read_stacks_ = false;
};

}  // namespace

Account explain_trace(const std::filesystem::path& file, std::istream& bytes, const ExplainOptions& options) {
  using Detail = trace::Decoder::Detail;
  SymbolFolders folders(absolute(file).parent_path(), options.symbol_folders);
  const auto whole_job = 2 * static_cast<double>(file_size(file));
  double done = 0;
  const auto on_piece = [&](std::size_t count) {
    done += static_cast<double>(count);
    if (options.on_progress) options.on_progress(done / whole_job);
  };

  Survey survey;
  try {
    survey.is_whole = read_events(
        bytes, Detail::few_samples, [&](Event event) { survey.add(std::move(event)); }, on_piece);
  } catch (const trace::FormatError& error) {
    survey.damage = error.what();
  }
  if (!survey.began)
    throw FileError(survey.damage.empty() ? "it was cut short within its header" : survey.damage);

  trace::Symbols symbols(folders.module_files(), folders.authors(survey.program), options.library_code);
  symbols.change_code() = std::move(survey.code);
  Replay replay(survey, symbols, survey.program.empty() ? file.stem().native() : survey.program);
  try {
    read_events(
        bytes, Detail::all, [&](Event event) { replay.add(std::move(event)); }, on_piece);
  } catch (const trace::FormatError&) {
    // The survey has noted it, and all that came before it counts.
  }
  Account account = replay.finish();
  account.notes =
      notes_on(survey, account.worst.findings.diagnosis, replay.has_read_stacks(), folders.mismatches());
  return account;
}

}  // namespace poolwatch::dotnet::files
