#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "attachment.hpp"
#include "model/source.hpp"

namespace poolwatch::dotnet::live {

/// One process that is being watched. It attaches, and attaches again whenever a session breaks. As for a
/// Source, each of the two members has a thread of its own. They throw AttachError, and observe() also
/// ProcessEnded.
class Target {
 public:
  Target(Process process, WatchOptions options)
      : process_(std::move(process)), options_(std::move(options)) {}

  const Process& process() const { return process_; }
  Observation observe(Depth depth);
  std::optional<Stacks> capture_stacks();

 private:
  /// For observe() alone, since an attachment's sessions are that thread's.
  std::shared_ptr<Attachment> attached();
  /// With the lock held.
  std::shared_ptr<Attachment> attach_anew();
  AttachError unreadable(const trace::FormatError& error) const;

  const Process process_;
  const WatchOptions options_;

  std::mutex mutex_;
  std::shared_ptr<Attachment> attachment_;
  std::uint64_t incarnation_ = 0;
  trace::Instant next_attempt_{};
  std::optional<trace::Instant> failing_since_;
  std::string failure_ = process_.title() + " has not been attached to yet";  ///< Of the last attempt.
};

}  // namespace poolwatch::dotnet::live
