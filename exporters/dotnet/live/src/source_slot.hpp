#pragma once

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

  void fill(const Process& process) {
    const std::scoped_lock lock(mutex_);
    target_ = std::make_shared<Target>(process, options_);
  }

  /// From now on it throws SourceEnded.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    target_.reset();
  }

  Observation observe(Depth depth) override { return target()->observe(depth); }
  std::optional<Stacks> capture_stacks() override { return target()->capture_stacks(); }

 private:
  std::shared_ptr<Target> target() {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) throw SourceEnded(info().name + " has ended");
    if (!target_) throw nothing_named(info().name);
    return target_;
  }

  const WatchOptions options_;
  std::mutex mutex_;
  std::shared_ptr<Target> target_;
  bool is_closed_ = false;
};

}  // namespace poolwatch::dotnet::live
