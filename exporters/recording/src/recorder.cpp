#include "recording/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <utility>

#include "backlog.hpp"
#include "episode_ids.hpp"
#include "file_watch.hpp"
#include "full_disk.hpp"
#include "recovering_writer.hpp"
#include "text/text.hpp"

namespace poolwatch::recording {
namespace {

using namespace std::chrono_literals;
using Clock = sampling::BackgroundCall::Clock;

/// A write that takes longer than this counts as a failure of the disk.
constexpr std::chrono::seconds longest_write = 3s;
/// The failure is over after one as quick as this, so that a disk that is always slow is logged once.
constexpr std::chrono::seconds quick_write = 1s;
/// How long the constructor waits for the first write, and the destructor for the last.
constexpr std::chrono::seconds longest_wait = 2s;
/// How long a reading that fails waits for the writer to open or repair the files.
constexpr std::chrono::seconds longest_repair = 10s;
constexpr std::chrono::seconds retry_period = 1s;
/// With no source to write for, the files are still checked and pruned.
constexpr std::chrono::seconds idle_period = 5s;

/// Each source has news once a second, and each write of it rewrites a page. So the news of over 20 sources
/// gathers for longer than a second.
Duration pause_after_writing(std::size_t sources) {
  return std::min<Duration>(50ms * static_cast<std::int64_t>(sources), 5s);
}

/// Past the limit on a file's size, a write must fail and not end the process.
void block_file_size_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

/// What the recorder shares with its thread, which outlives it if the disk hangs.
class Recorder::State {
 public:
  explicit State(RecorderOptions options)
      : folder(std::move(options.folder)),
        retention(options.retention),
        writer_(folder, retention, readers_,
                [this](const std::string& warning) {
                  notify({true, warning});
                }),
        on_notice_(std::move(options.on_notice)) {}

  void add(Batch batch) {
    const std::lock_guard lock(mutex_);
    append_batch(waiting_, std::move(batch));
  }

  std::uint64_t next_episode_id() {
    const std::lock_guard lock(mutex_);
    return ids_.next();
  }

  /// The thread's job. Returns when to run again unasked.
  Duration write() {
    const Clock::time_point began = Clock::now();
    if (began < next_write_at_ && !is_ending) return next_write_at_ - began;
    try {
      write_waiting();
      if (Clock::now() - began <= quick_write) note_success();
      with_lock([&] { ++writes_; });
      has_written_or_failed_.notify_all();
      return idle_period;
    } catch (const UnusableFolder& refusal) {
      fail(refusal.what(), std::current_exception());
    } catch (const std::exception& error) {
      fail(fmt::format("cannot write the recording in {}: {}", folder.string(), error.what()));
    }
    next_write_at_ = Clock::now() + retry_period;
    return retry_period;
  }

  void fail(const std::string& reason, const std::exception_ptr& refusal = nullptr) {
    const std::lock_guard lock(mutex_);
    refusal_ = refusal;
    error_ = text::printable(reason);
    if (has_started_) log_failure_once();
    has_written_or_failed_.notify_all();
  }

  /// Throws UnusableFolder, which is then not logged as well.
  void finish_starting() {
    const std::lock_guard lock(mutex_);
    if (refusal_) std::rethrow_exception(refusal_);
    has_started_ = true;
    if (!error_.empty()) log_failure_once();
  }

  std::string error() const {
    const std::lock_guard lock(mutex_);
    return error_;
  }

  void read(const std::function<void(const Reader*)>& use) {
    block_file_size_signal();  // Even a reader extends the index of the write-ahead log.
    // The files cannot be read while the writer opens them, nor until it has repaired what another program
    // did. The second write from now has begun after the failure, so nothing is gained by waiting for more.
    const std::uint64_t last_chance = with_lock([&] { return writes_ + 2; });
    const Clock::time_point deadline = Clock::now() + longest_repair;
    while (true) {
      const std::uint64_t writes = with_lock([&] { return writes_; });
      const std::optional<std::string> failure = try_reading(use);
      if (!failure) return;
      if (writes < last_chance && wait_for_write_after(writes, deadline)) continue;
      note_unreadable(*failure);
      return use(nullptr);
    }
  }

  void disconnect() {
    const std::lock_guard lock(mutex_);
    on_notice_ = nullptr;
  }

  const std::filesystem::path folder;
  const Duration retention;
  std::atomic<bool> is_ending = false;

 private:
  /// Returns why it failed, if it did.
  std::optional<std::string> try_reading(const std::function<void(const Reader*)>& use) try {
    const std::shared_lock reading(readers_);
    if (is_index_truncated(folder)) return "its index is truncated";
    const Reader reader(folder);
    use(&reader);
    return std::nullopt;
  } catch (const DamagedFile& damage) {
    has_reader_met_damage_ = true;
    return damage.what();
  } catch (const std::exception& error) {
    return error.what();
  }

  /// Does not wait if the disk is known to fail, or if waiting has lately not helped.
  bool wait_for_write_after(std::uint64_t writes, Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    if (Clock::now() < given_up_until_) return false;
    has_written_or_failed_.wait_until(lock, deadline,
                                      [&] { return writes_ > writes || !error_.empty() || is_ending; });
    return writes_ > writes;
  }

  void note_unreadable(const std::string& reason) {
    // A disk that fails has been logged by the writer.
    if (!error().empty()) return;
    const Clock::time_point now = Clock::now();
    if (now < with_lock([&] { return std::exchange(given_up_until_, now + 1min); })) return;
    notify({true, text::printable(
                      fmt::format("cannot read the recording in {}: {}. Only what is in memory is shown",
                                  folder.string(), reason))});
  }

  void write_waiting() {
    block_file_size_signal();
    if (has_reader_met_damage_.exchange(false)) writer_.suspect_damage();
    if (!has_recovered_) recover();

    const bool is_last = is_ending;
    append_batch(unwritten_, with_lock([&] { return std::exchange(waiting_, {}); }));
    const std::uint64_t reserve = with_lock([&] { return is_last ? ids_.last() : ids_.to_reserve(); });
    writer_.write(unwritten_, reserve);
    next_write_at_ = Clock::now() + pause_after_writing(unwritten_.size());
    unwritten_.clear();
    with_lock([&] { ids_.reserved(reserve); });

    if (is_last) {
      writer_.finish();
    } else {
      writer_.maintain_if_due();
    }
  }

  void recover() {
    const std::uint64_t reserved = writer_.recover();
    const std::lock_guard lock(mutex_);
    ids_.begin_after(reserved);
    if (writer_.has_set_aside()) ids_.skip_to_clock();
    has_recovered_ = true;
  }

  template <class Action>
  std::invoke_result_t<Action> with_lock(Action action) {
    const std::lock_guard lock(mutex_);
    return action();
  }

  void note_success() {
    const bool was_failure_logged = with_lock([&] {
      error_.clear();
      return is_failure_logged_;
    });
    // On a nearly full disk, writes fail and succeed by turns. The log takes that as one failure.
    if (!was_failure_logged || is_nearly_full(folder)) return;
    with_lock([&] { is_failure_logged_ = false; });
    notify({false, "the recording is being written again"});
  }

  void notify(const diagnosis::Notice& notice) {
    const std::lock_guard lock(mutex_);
    if (on_notice_) on_notice_(notice);
  }

  /// The caller holds the lock.
  void log_failure_once() {
    if (is_failure_logged_) return;
    is_failure_logged_ = true;
    if (on_notice_) on_notice_({true, error_ + ". It is tried again each second"});
  }

  std::shared_mutex readers_;
  std::atomic<bool> has_reader_met_damage_ = false;

  // Only the thread uses these.
  RecoveringWriter writer_;
  Batch unwritten_;
  bool has_recovered_ = false;
  Clock::time_point next_write_at_;

  mutable std::mutex mutex_;
  decltype(RecorderOptions::on_notice) on_notice_;
  Batch waiting_;
  EpisodeIds ids_;
  std::string error_;
  bool is_failure_logged_ = false;
  std::uint64_t writes_ = 0;
  std::condition_variable has_written_or_failed_;
  Clock::time_point given_up_until_;  ///< A minute after the last reading that failed for good.
  std::exception_ptr refusal_;
  bool has_started_ = false;
};

Recorder::Recorder(RecorderOptions options)
    : state_(std::make_shared<State>(std::move(options))),
      writer_("pw-recorder", [state = state_](bool) { return state->write(); }) {
  writer_.wait(writer_.ask(), Clock::now(), longest_wait);
  state_->finish_starting();
}

Recorder::~Recorder() {
  state_->is_ending = true;
  writer_.wait(writer_.ask(), Clock::now(), longest_wait);
  state_->disconnect();
}

void Recorder::subscribe(sampling::SamplerOptions& options) {
  options.next_episode_id = [state = state_] { return state->next_episode_id(); };
  options.on_update = [this](const SourceInfo& source, Timeline timeline) {
    Batch batch;
    batch[source.name] = {source.kind, std::move(timeline)};
    state_->add(std::move(batch));
    writer_.ask();
    if (is_stalled())
      state_->fail(fmt::format("the disk of {} does not answer in time", state_->folder.string()));
  };
}

Duration Recorder::retention() const { return state_->retention; }
std::string Recorder::error() const { return state_->error(); }
bool Recorder::is_stalled() const { return writer_.busy_for() > longest_write; }

Recorder::ReaderAccess Recorder::reader_access() const {
  return [state = state_](const auto& use) { state->read(use); };
}

}  // namespace poolwatch::recording
