#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "live/roster.hpp"
#include "model/ending.hpp"
#include "model/source.hpp"
#include "target.hpp"

namespace poolwatch::dotnet::live {

/// A source under one name, which one process after another may fill. So the name, and what is recorded under
/// it, outlast a restart.
class SourceSlot final : public Source {
 public:
  SourceSlot(const std::string& name, WatchOptions options)
      : Source({.name = name, .kind = SourceKind::dotnet, .period = options.interval}),
        options_(std::move(options)) {}

  void fill(const Process& process, Identity identity) {
    const std::scoped_lock lock(mutex_);
    identity_ = std::move(identity);
    target_ = std::make_shared<Target>(process, options_);
  }

  /// From now on it throws SourceEnded.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    target_.reset();
  }

  /// Whether observe() has thrown SourceEnded. Nothing more is then recorded under its name.
  bool has_reported_end() const { return has_reported_end_; }

  Identity identity() const override {
    const std::scoped_lock lock(mutex_);
    return identity_;
  }

  Observation observe(Depth depth) override try {
    // The slot may have been closed or filled again since the last call, and the end must still be told.
    const std::shared_ptr<Target> before = std::exchange(observed_, nullptr);
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Target> current = target_;
    const bool is_closed = is_closed_;
    lock.unlock();
    if (before && before != current && !before->process().is_alive())
      throw ProcessEnded(before->process().title() + " has ended");
    observed_ = require(current, is_closed);
    return current->observe(depth);
  } catch (const SourceEnded&) {
    has_reported_end_ = true;
    throw;
  }
  std::optional<Stacks> capture_stacks() override { return target()->capture_stacks(); }

 private:
  std::shared_ptr<Target> target() {
    const std::scoped_lock lock(mutex_);
    return require(target_, is_closed_);
  }

  std::shared_ptr<Target> require(std::shared_ptr<Target> target, bool is_closed) const {
    if (is_closed) throw SourceEnded(info().name + " has ended");
    if (!target) throw nothing_named(info().name);
    return target;
  }

  const WatchOptions options_;
  std::atomic<bool> has_reported_end_ = false;
  std::shared_ptr<Target> observed_;  ///< Only for observe().
  mutable std::mutex mutex_;
  Identity identity_;
  std::shared_ptr<Target> target_;
  bool is_closed_ = false;
};

}  // namespace poolwatch::dotnet::live
