#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/observation.hpp"
#include "trace/events.hpp"

/// What the events of one .NET process mean. No socket, file, clock or thread inside, so a live process, a
/// saved trace and a test differ only in where the events come from.
namespace poolwatch::dotnet::analysis {

/// Evidence that costs the process something, and is worth that just now.
struct Wishes {
  bool stacks = false;
  bool stacks_past_budget = false;  ///< Relief is adding threads, and it is not known what they wait for.
  bool stacks_at_leisure = false;   ///< No work waits, and they only measure blocking that is known.
  bool meters = false;              ///< Those of routes and queues.
  bool sockets = false;             ///< SocketsRead.
  bool request_starts = false;      ///< RequestBegan, to find the route of a handler that has no frame.
  bool lock_events = false;         ///< Threads queue for a lock, and its holder is not known.
  std::vector<trace::HandlerFound> handlers{};  ///< To be sent, each with its site.
};

class Analysis {
 public:
  /// `interval` is the time between two ticks of the counters, if there are any.
  explicit Analysis(Duration interval);
  Analysis(Analysis&&) noexcept;
  Analysis& operator=(Analysis&&) noexcept;
  ~Analysis();

  /// In order of time. Events of different sessions may be a tenth of a second out of order.
  void add(const trace::Event& event);

  /// The pool as it is, by the events so far. What is no longer known is absent.
  Observation observe(trace::Instant now) const;
  Wishes wishes(trace::Instant now) const;

  /// The last capture, however old. Null if there has been none.
  std::shared_ptr<const Stacks> last_stacks() const;
  bool has_fresh_counters(trace::Instant now) const;
  /// How many methods the runtime has compiled, if the counters have said so.
  std::optional<std::int64_t> jitted_methods() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace poolwatch::dotnet::analysis
