#include "recovering_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "backlog.hpp"
#include "full_disk.hpp"
#include "sampling/wall_clock.hpp"

namespace poolwatch::recording {
namespace {

using sampling::WallClock;

constexpr std::chrono::minutes maintenance_period{5};
/// Between attempts to prune a full disk, each of which locks out every reader.
constexpr std::chrono::seconds pruning_period{10};
/// Between checkpoints that free the memory of sources which have ended. Each waits for the disk.
constexpr std::chrono::seconds checkpoint_period{5};

bool has_ended_source(const Batch& batch) {
  return std::ranges::any_of(batch, [](const auto& source) {
    const auto& changes = source.second.timeline.changes;
    return !changes.empty() && changes.back().kind == ChangeKind::stop;
  });
}

}  // namespace

RecoveringWriter::RecoveringWriter(std::filesystem::path folder, Duration retention,
                                   std::shared_mutex& readers, Warn warn)
    : folder_(std::move(folder)),
      retention_(retention),
      readers_(readers),
      warn_(std::move(warn)),
      maintained_at_(WallClock::read_system().since_boot) {}

std::uint64_t RecoveringWriter::recover() {
  std::uint64_t reserved_id = 0;
  run([&](Writer& writer) { reserved_id = writer.recover(); });
  return reserved_id;
}

void RecoveringWriter::write(const Batch& batch, std::uint64_t reserved_id) {
  run([&](Writer& writer) { writer.write(batch, reserved_id); });
  append_batch(recent_, Batch(batch));
}

void RecoveringWriter::maintain_if_due() {
  const WallClock::Readings now = WallClock::read_system();
  if (now.since_boot >= maintenance_due_) {
    run([&](Writer& writer) { writer.maintain(now.wall, now.since_boot - maintained_at_); });
    maintained_at_ = now.since_boot;
    maintenance_due_ = now.since_boot + std::min<Duration>(maintenance_period, retention_ / 10);
    recent_.clear();
  } else if (now.since_boot >= checkpoint_due_ && has_ended_source(recent_)) {
    run([](Writer& writer) { writer.checkpoint(); });
    checkpoint_due_ = now.since_boot + checkpoint_period;
    recent_.clear();
  }
  take_reserve(folder_);
}

void RecoveringWriter::finish() {
  release_reserve(folder_);
  run([](Writer& writer) { writer.finish(); });
}

void RecoveringWriter::run(const Work& work) {
  try {
    return run_once(work);
  } catch (const DamagedFile& damage) {
    set_aside_damaged(damage.what());
  } catch (const UnusableFolder&) {
    throw;
  } catch (const DiskFull&) {
    make_room();
  } catch (const std::exception&) {
    // SQLite has other codes too for a full disk, as when it cannot extend the index.
    if (!is_nearly_full(folder_)) throw;
    make_room();
  }
  run_once(work);
}

void RecoveringWriter::run_once(const Work& work) {
  try {
    close_if_interfered_with();
    if (!writer_) open();
    work(*writer_);
  } catch (...) {
    close_if_interfered_with();
    // Closing copies the log into the database, which needs the reserve's space if the disk is full.
    if (writer_ && is_nearly_full(folder_)) release_reserve(folder_);
    writer_.reset();
    throw;
  }
}

void RecoveringWriter::close_if_interfered_with() {
  if (!writer_) return;
  const std::optional<std::string> what =
      lock_->is_intact() ? writer_->interference() : "its lock was removed";
  if (!what) return;
  std::error_code is_gone;
  if (std::filesystem::is_empty(recording_file(folder_), is_gone) || is_gone) {
    warn_(fmt::format("the recording in {} has vanished; a new one begins", folder_.string()));
  } else {
    warn_(fmt::format("another program changed the recording in {}: {}. It is checked and opened again",
                      folder_.string(), *what));
  }
  close_for_checking();
}

void RecoveringWriter::suspect_damage() {
  close_if_interfered_with();
  close_for_checking();
}

void RecoveringWriter::close_for_checking() {
  may_have_lost_data_ = true;
  const std::lock_guard no_readers(readers_);
  writer_.reset();
}

void RecoveringWriter::open() {
  if (!lock_ || !lock_->is_intact()) lock_.emplace(folder_);
  writer_.emplace(folder_, retention_);
  if (!may_have_lost_data_) return;
  writer_->verify();
  writer_->restore(recent_);
  may_have_lost_data_ = false;
}

void RecoveringWriter::set_aside_damaged(const std::string& reason) {
  close_for_checking();
  const std::filesystem::path aside = set_aside(folder_);
  has_set_aside_ = true;
  warn_(fmt::format("the recording is damaged ({}), so it is set aside as {}, and a new one begins", reason,
                    aside.string()));
}

void RecoveringWriter::make_room() {
  const WallClock::Readings now = WallClock::read_system();
  if (!lock_ || !lock_->is_intact() || now.since_boot < pruning_due_) return;
  pruning_due_ = now.since_boot + pruning_period;
  release_reserve(folder_);
  try {
    const std::lock_guard no_readers(readers_);
    prune_in_small_steps(folder_, retention_, now.wall, now.since_boot - maintained_at_);
  } catch (const std::exception&) {
    // The write that follows meets the same disk, and its error is the one to report.
  }
}

}  // namespace poolwatch::recording
