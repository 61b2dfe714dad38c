#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "live/session.hpp"

namespace poolwatch::dotnet::relief {

/// Commands to the assembly, and its reports. A command is the arguments of a new tracing session, which then
/// carries reports until the next command. Commands come from one thread at a time, and throw
/// live::AttachError or trace::FormatError.
class Channel {
 public:
  /// With the time to notice and to act, the minimum is back within 3 s of the last renewal.
  static constexpr std::chrono::milliseconds lease_length{2500};

  struct Heard {
    trace::ReliefReported report{};
    trace::Instant time{};
  };

  explicit Channel(live::Process process);

  /// The id under which we hold the lease.
  std::uint64_t owner() const { return owner_; }

  /// Whether the assembly is loaded. It takes a tenth of a second.
  bool probe();
  void renew(Time until, int cap);
  /// Returns once the assembly's answer has been heard.
  void end();

  // For any thread.

  std::optional<Heard> last_heard() const;
  /// Whether the last report is accepted, now or within the time.
  bool wait_for(Duration time, const std::function<bool(const trace::ReliefReported&)>& accepts);

 private:
  void send(std::string arguments);
  void close();

  const live::Process process_;
  const std::uint64_t owner_;
  mutable std::mutex mutex_;
  std::condition_variable heard_;
  std::optional<Heard> last_;
  std::unique_ptr<live::Session> session_;  // Last, since its thread uses the others.
};

}  // namespace poolwatch::dotnet::relief
