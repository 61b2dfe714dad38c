#pragma once

#include <future>
#include <vector>

#include "ipc/commands.hpp"
#include "trace/nettrace.hpp"

namespace poolwatch::dotnet {

/// A tracing session in another process, and the thread that does nothing but read it.
class Session {
 public:
  /// The handler is called on that thread, and must not block. Throws AttachError.
  Session(const Process& process, Purpose purpose, const std::vector<Provider>& providers,
          NettraceReader::Handler handler);
  /// Does not wait for the runtime, which ends the session when it next has something to write.
  ~Session();

  /// Whether the stream has ended, for whatever reason.
  bool is_over() const;
  /// Waits for the stream to end. Throws FormatError if it could not be read.
  void wait() const { reading_.get(); }

  /// Asks the runtime to end the session, and waits until the handler has had its last event. Throws
  /// AttachError or FormatError unless it had them all.
  void stop();

 private:
  void read_stream();

  const Process process_;
  const StartedTracing tracing_;
  NettraceReader reader_;
  std::shared_future<void> reading_;
};

}  // namespace poolwatch::dotnet
