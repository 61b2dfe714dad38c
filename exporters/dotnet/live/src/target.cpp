#include "target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "model/ending.hpp"
#include "proc/proc.hpp"

namespace poolwatch::dotnet::live {
namespace {

std::atomic<std::uint64_t> attachments_made{0};

}  // namespace

Observation Target::observe(Depth depth) try {
  constexpr int bits_for_restarts = 32;  // Of the totals within one attachment.
  Observation seen = attached()->observe();
  if (seen.process && depth == Depth::scrape) proc::add_descriptors(*seen.process);
  const std::scoped_lock lock(mutex_);
  seen.incarnation += incarnation_ << bits_for_restarts;
  return seen;
} catch (const trace::FormatError& error) {
  throw unreadable(error);
}

std::optional<Stacks> Target::capture_stacks() try {
  std::unique_lock lock(mutex_);
  // `relieve` asks for stacks at once, which may be before the first observation has attached.
  const bool has_tried = next_attempt_ != trace::Instant();
  const std::shared_ptr attachment = has_tried ? attachment_ : attach_anew();
  if (!attachment) throw AttachError(failure_);
  lock.unlock();
  return attachment->capture_stacks();
} catch (const trace::FormatError& error) {
  throw unreadable(error);
}

AttachError Target::unreadable(const trace::FormatError& error) const {
  return AttachError(fmt::format("{} sent a stream that cannot be read: {}", process_.title(), error.what()));
}

std::shared_ptr<Attachment> Target::attached() {
  const std::scoped_lock lock(mutex_);
  return attachment_ && !attachment_->is_over() ? attachment_ : attach_anew();
}

std::shared_ptr<Attachment> Target::attach_anew() {
  // Scrapes must not make us knock more often, and each attempt leaves a connection with a hung runtime.
  constexpr Duration shortest_rest = std::chrono::seconds(2);
  constexpr Duration longest_rest = std::chrono::minutes(1);
  attachment_.reset();
  if (!process_.is_alive()) {
    failure_ = process_.title() + " has ended";
    throw ProcessEnded(failure_);
  }
  require_awake(process_);
  if (now() < next_attempt_) throw AttachError(failure_);
  try {
    attachment_ = std::make_shared<Attachment>(process_, options_);
    failure_ = process_.title() + " has ended our session";
  } catch (const AttachError& error) {
    failure_ = error.what();
  } catch (const trace::FormatError& error) {
    failure_ = unreadable(error).what();
  }
  failing_since_ = attachment_ ? std::nullopt : std::optional(failing_since_.value_or(now()));
  const Duration failed_for = now() - failing_since_.value_or(now());
  next_attempt_ = now() + std::clamp(failed_for / 10, shortest_rest, longest_rest);
  if (!attachment_) throw AttachError(failure_);
  incarnation_ = ++attachments_made;
  return attachment_;
}

}  // namespace poolwatch::dotnet::live
