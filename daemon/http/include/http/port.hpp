#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "http/tls.hpp"

namespace poolwatch::serving {

using Clock = std::chrono::steady_clock;

/// What one port's listener and all its I/O threads share: the tally of its connections, and its
/// certificates.
class Port {
 public:
  struct Counts {
    int open = 0;      ///< Being served.
    int refusing = 0;  ///< Over the limit, and open only until they have been told so.
    std::uint64_t accepted = 0;
    std::uint64_t refused = 0;
    std::uint64_t timed_out = 0;
    std::uint64_t accept_failures = 0;
  };

  enum class Admission {
    serve,
    refuse,  ///< Answer 503 and close.
    drop,    ///< Close at once: even the refusals are too many.
  };

  static constexpr int max_refusing = 32;

  void set_max_connections(int max);
  bool is_full() const;

  /// For new connections. Null: plain HTTP.
  void set_tls(TlsContext context);
  TlsContext tls() const;

  /// Counts a new connection. Unless it is to be dropped, release() must follow.
  Admission admit();
  void release(Admission admission);
  void count_timeout();
  void count_accept_failure();
  Counts counts() const;

  /// Says that admit() will not be called again.
  void close();
  /// Waits for close() and the end of every connection. False if the deadline came first.
  bool wait_until_deserted(Clock::time_point deadline);

 private:
  bool is_deserted() const { return is_closed_ && counts_.open + counts_.refusing == 0; }

  mutable std::mutex mutex_;
  std::condition_variable deserted_;
  Counts counts_;
  TlsContext tls_;
  int max_connections_ = 0;
  bool is_closed_ = false;
};

}  // namespace poolwatch::serving
