#include "trace_file.hpp"

#include <algorithm>
#include <string>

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
/// order of time, and observes the pool at a steady beat.
class Replay {
 public:
  Replay(const Survey& survey, trace::Symbols& symbols, const std::string& name)
      : survey_(survey),
        symbols_(symbols),
        period_(std::clamp<Duration>((survey.end - survey.start) / 40, 50ms, 250ms)),
        account_({.name = name, .kind = SourceKind::dotnet, .period = survey.has_counters ? 1s : period_}),
        next_capture_(survey.start + period_),
        next_observation_(next_capture_) {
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

  Account finish() && {
    pass_on_until(Instant::max());
    observe_until(std::max(survey_.end, survey_.start + period_));
    return std::move(account_).finish();
  }

 private:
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
    take({.time = time, .what = trace::Captured{wall_time(time), tracks_.capture(time, symbols_)}});
  }

  void pass_on_until(Instant time) {
    for (const Event& event : order_.take_until(time)) {
      observe_until(std::min(event.time, survey_.end));
      if (event.as<trace::WaitBegan>() != nullptr) tracks_.begin_wait(event);
      if (event.as<trace::WaitEnded>() != nullptr) tracks_.end_wait(event);
      analysis_.add(event);
    }
  }

  void observe_until(Instant time) {
    // Nothing changes in a long silence, and a damaged time may make it last for years.
    constexpr int most_in_one_silence = 200;
    const Duration beat = survey_.has_counters ? 1s : period_;
    for (int left = most_in_one_silence; next_observation_ <= time; next_observation_ += beat) {
      if (--left == 0) next_observation_ = time;
      if (!survey_.has_samples)
        capture_if_due(next_observation_, [&](const Event& captured) { analysis_.add(captured); });
      Observation seen = analysis_.observe(next_observation_);
      // Waits alone cannot show that no worker is blocked.
      if (!survey_.has_samples && seen.workers && seen.workers->blocked == 0) seen.workers.reset();
      account_.add(wall_time(next_observation_), std::move(seen));
    }
  }

  Time wall_time(Instant time) const { return survey_.began->wall_time + (time - survey_.start); }

  const Survey& survey_;
  trace::Symbols& symbols_;
  const Duration period_;
  ThreadTracks tracks_;
  trace::TimeOrder order_;
  analysis::Analysis analysis_{1s};
  AccountBuilder account_;
  Instant next_capture_;
  Instant next_observation_;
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
  // Methods that were compiled during a trace are named as they come, but a stack needs all of its names.
  if (survey.has_names) symbols.change_code() = std::move(survey.code);
  Replay replay(survey, symbols, survey.program.empty() ? file.stem().native() : survey.program);
  try {
    read_events(
        bytes, Detail::all, [&](Event event) { replay.add(std::move(event)); }, on_piece);
  } catch (const trace::FormatError&) {
    // The survey has noted it, and all that came before it counts.
  }
  Account account = std::move(replay).finish();
  account.notes = notes_on(survey, account.worst.findings.diagnosis, folders.mismatches());
  return account;
}

}  // namespace poolwatch::dotnet::files
