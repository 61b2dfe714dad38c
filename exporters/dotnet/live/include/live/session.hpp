#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <vector>

#include "live/commands.hpp"
#include "trace/decoder.hpp"

namespace poolwatch::dotnet::live {

/// On the clock of the events that a Session gives.
inline trace::Instant now() { return std::chrono::steady_clock::now().time_since_epoch(); }

/// A tracing session in another process, and the thread that does nothing but read it.
class Session {
 public:
  /// Of a session of Purpose::events we read no more than this, and the runtime drops the rest.
  static constexpr double most_bytes_per_second = 4 << 20;

  /// The handler is called on that thread, and must not block. Throws AttachError.
  Session(const Process& process, Purpose purpose, const std::vector<trace::Provider>& providers,
          trace::Decoder::Handler handler);
  /// Does not wait for the runtime, which ends the session when it next has something to write.
  ~Session();

  /// Whether the stream has ended, for whatever reason. Throws FormatError if it could not be read.
  bool is_over() const;
  /// Whether it has ended as the runtime ends it, and so with all of its events.
  bool is_complete() const { return is_over() && decoder_.is_complete(); }

  /// Asks the runtime to end the session, and waits until the handler has had its last event. Throws
  /// AttachError or FormatError if the stream broke off. `meanwhile` is as for stop_tracing().
  void stop(const std::function<void()>& meanwhile = {});

 private:
  void read_stream();
  void pass_on(trace::Event event);

  const Process process_;
  const Purpose purpose_;
  const trace::Decoder::Handler handler_;
  const trace::Instant asked_at_ = now();
  const StartedTracing tracing_;
  Duration clock_offset_{};
  trace::Decoder decoder_;
  std::shared_future<void> reading_;
};

}  // namespace poolwatch::dotnet::live
