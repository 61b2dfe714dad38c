#include "recording/recorder.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <optional>
#include <utility>

#include "backlog.hpp"
#include "episode_ids.hpp"
#include "recording/writer.hpp"
#include "text/text.hpp"

namespace poolwatch::recording {
namespace {

using namespace std::chrono_literals;
using Clock = sampling::BackgroundCall::Clock;

/// A write that takes longer than this counts as a failure of the disk.
constexpr std::chrono::seconds longest_write = 3s;
/// The failure is over after one as quick as this, so that a disk that is always slow is logged once.
constexpr std::chrono::seconds quick_write = 1s;
/// The wait for the first write and for the last.
constexpr std::chrono::seconds patience_at_ends = 2s;
constexpr std::chrono::seconds retry_period = 1s;
constexpr std::chrono::minutes tidy_period = 5min;

/// SourceHistory the limit on a file's size, a write must fail and not end the process.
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
        on_notice_(std::move(options.on_notice)) {}

  void add(Batch news) {
    const std::lock_guard lock(mutex_);
    append_batch(waiting_, std::move(news));
  }

  std::uint64_t next_episode_id() {
    const std::lock_guard lock(mutex_);
    return ids_.next();
  }

  /// The thread's job. Returns when to try again unasked.
  std::optional<Duration> write() {
    const Clock::time_point began = Clock::now();
    if (began < retry_at_ && !is_ending) return retry_at_ - began;
    try {
      write_to_a_sound_file();
      if (Clock::now() - began <= quick_write) note_success();
      return std::nullopt;
    } catch (const UnusableFolder& refusal) {
      fail(refusal.what(), std::current_exception());
    } catch (const std::exception& error) {
      fail(fmt::format("cannot write the recording in {}: {}", folder.string(), error.what()));
    }
    writer_.reset();
    retry_at_ = Clock::now() + retry_period;
    return retry_period;
  }

  void fail(const std::string& reason, const std::exception_ptr& refusal = nullptr) {
    const std::lock_guard lock(mutex_);
    refusal_ = refusal;
    const bool is_news = std::exchange(error_, text::printable(reason)).empty();
    if (is_news && has_started_) tell_error();
  }

  /// Throws UnusableFolder, which is then not logged as well.
  void finish_starting() {
    const std::lock_guard lock(mutex_);
    if (refusal_) std::rethrow_exception(refusal_);
    has_started_ = true;
    if (!error_.empty()) tell_error();
  }

  std::string error() const {
    const std::lock_guard lock(mutex_);
    return error_;
  }

  void consult(const std::function<void(const Reader*)>& use) {
    block_file_size_signal();  // Even a reader extends the index of the write-ahead log.
    try {
      const Reader reader(folder);
      return use(&reader);
    } catch (const DamagedFile& damage) {
      const std::lock_guard lock(mutex_);
      damage_ = damage.what();
    } catch (const std::exception&) {
      // The writer meets the same disk, and reports it.
    }
    use(nullptr);
  }

  void disconnect() {
    const std::lock_guard lock(mutex_);
    on_notice_ = nullptr;
  }

  const std::filesystem::path folder;
  const Duration retention;
  std::atomic<bool> is_ending = false;

 private:
  void write_to_a_sound_file() {
    block_file_size_signal();
    if (!lock_ || !lock_->is_intact() || (writer_ && !writer_->is_intact())) {
      if (writer_)
        tell({true, fmt::format("the recording in {} has vanished; a new one begins", folder.string())});
      writer_.reset();
      if (!lock_ || !lock_->is_intact()) lock_.emplace(folder);
    }
    try {
      write_waiting_news();
    } catch (const DamagedFile& damage) {
      writer_.reset();
      const std::filesystem::path aside = set_aside(folder);
      tell({true, fmt::format("the recording is damaged ({}), so it is set aside as {}, and a new one begins",
                              damage.what(), aside.string())});
      if (!has_recovered_) with_lock([&] { ids_.leap(); });
      write_waiting_news();
    }
  }

  void write_waiting_news() {
    if (const auto damage = with_lock([&] { return std::exchange(damage_, std::nullopt); }))
      throw DamagedFile(*damage);
    if (!writer_) writer_.emplace(folder, retention);
    if (!has_recovered_) {
      const std::uint64_t reserved = writer_->recover();
      with_lock([&] { ids_.begin_after(reserved); });
      has_recovered_ = true;
    }

    const bool is_last = is_ending;
    append_batch(unwritten_, with_lock([&] { return std::exchange(waiting_, {}); }));
    const std::uint64_t reserve = with_lock([&] { return is_last ? ids_.last() : ids_.to_reserve(); });
    writer_->write(unwritten_, reserve);
    unwritten_.clear();
    with_lock([&] { ids_.reserved(reserve); });

    if (is_last) {
      writer_->finish();
    } else if (Clock::now() >= tidy_at_) {
      tidy_at_ = Clock::now() + std::min<Duration>(tidy_period, retention / 10);
      writer_->maintain(std::chrono::system_clock::now());
    }
  }

  template <class Action>
  std::invoke_result_t<Action> with_lock(Action action) {
    const std::lock_guard lock(mutex_);
    return action();
  }

  void note_success() {
    const bool had_failed = with_lock([&] { return !std::exchange(error_, "").empty(); });
    if (had_failed) tell({false, "the recording is being written again"});
  }

  void tell(const diagnosis::Notice& notice) {
    const std::lock_guard lock(mutex_);
    if (on_notice_) on_notice_(notice);
  }

  /// With the lock held.
  void tell_error() const {
    if (on_notice_) on_notice_({true, error_ + ". It is tried again each second"});
  }

  // Only for the thread.
  std::optional<FolderLock> lock_;
  std::optional<Writer> writer_;
  Batch unwritten_;
  bool has_recovered_ = false;
  Clock::time_point retry_at_;
  Clock::time_point tidy_at_;

  mutable std::mutex mutex_;
  decltype(RecorderOptions::on_notice) on_notice_;
  Batch waiting_;
  EpisodeIds ids_;
  std::string error_;
  std::exception_ptr refusal_;
  std::optional<std::string> damage_;  ///< As a reader found it.
  bool has_started_ = false;
};

Recorder::Recorder(RecorderOptions options)
    : state_(std::make_shared<State>(std::move(options))),
      writer_("pw-recorder", [state = state_](bool) { return state->write(); }) {
  writer_.wait(writer_.ask(), Clock::now(), patience_at_ends);
  state_->finish_starting();
}

Recorder::~Recorder() {
  state_->is_ending = true;
  writer_.wait(writer_.ask(), Clock::now(), patience_at_ends);
  state_->disconnect();
}

void Recorder::subscribe(sampling::SamplerOptions& options) {
  options.next_episode_id = [state = state_] { return state->next_episode_id(); };
  options.on_update = [this](const SourceInfo& source, Timeline timeline) {
    Batch news;
    news[source.name] = {source.kind, std::move(timeline)};
    state_->add(std::move(news));
    writer_.ask();
    if (is_stalled())
      state_->fail(fmt::format("the disk of {} does not answer in time", state_->folder.string()));
  };
}

Duration Recorder::retention() const { return state_->retention; }
std::string Recorder::error() const { return state_->error(); }
bool Recorder::is_stalled() const { return writer_.busy_for() > longest_write; }

Recorder::ReaderAccess Recorder::reader_access() const {
  return [state = state_](const auto& use) { state->consult(use); };
}

}  // namespace poolwatch::recording
