#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "live/roster.hpp"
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
    return target()->observe(depth);
  } catch (const SourceEnded&) {
    has_reported_end_ = true;
    throw;
  }
  std::optional<Stacks> capture_stacks() override { return target()->capture_stacks(); }

 private:
  std::shared_ptr<Target> target() {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) throw SourceEnded(info().name + " has ended");
    if (!target_) throw nothing_named(info().name);
    return target_;
  }

  const WatchOptions options_;
  std::atomic<bool> has_reported_end_ = false;
  mutable std::mutex mutex_;
  Identity identity_;
  std::shared_ptr<Target> target_;
  bool is_closed_ = false;
};

}  // namespace poolwatch::dotnet::live
