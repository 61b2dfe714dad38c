#include "target.hpp"

#include <fmt/format.h>

#include <atomic>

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
  return attached()->capture_stacks();
} catch (const trace::FormatError& error) {
  throw unreadable(error);
}

AttachError Target::unreadable(const trace::FormatError& error) const {
  return AttachError(fmt::format("{} sent a stream that cannot be read: {}", process_.title(), error.what()));
}

std::shared_ptr<Attachment> Target::attached() {
  // Scrapes must not make us knock more often, and each attempt leaves a connection with a hung runtime.
  constexpr std::chrono::seconds between_attempts{2};
  if (!process_.is_alive()) throw AttachError(process_.title() + " has ended");
  const std::scoped_lock lock(mutex_);
  if (attachment_ && !attachment_->is_over()) return attachment_;
  attachment_.reset();
  if (now() < next_attempt_) throw AttachError(failure_);
  try {
    attachment_ = std::make_shared<Attachment>(process_, options_);
    failure_ = process_.title() + " has ended our session";
  } catch (const AttachError& error) {
    failure_ = error.what();
  } catch (const trace::FormatError& error) {
    failure_ = unreadable(error).what();
  }
  next_attempt_ = now() + between_attempts;
  if (!attachment_) throw AttachError(failure_);
  incarnation_ = ++attachments_made;
  return attachment_;
}

}  // namespace poolwatch::dotnet::live
