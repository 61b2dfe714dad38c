#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/process_stats.hpp"
#include "model/time.hpp"
#include "trace/code.hpp"
#include "trace/frame.hpp"

/// All that can be learned of a .NET process, as typed events. Most come from the runtime's trace, and those
/// at the end from whoever reads /proc and names stacks.
namespace poolwatch::dotnet::trace {

/// A time on the monotonic clock of the process.
using Instant = Duration;
/// As the kernel numbers it, in the pid namespace of the process.
using ThreadId = std::uint64_t;

// The trace itself.

struct TraceBegan {
  Time wall_time{};
  int pid = 0;
  int processors = 0;  ///< By its affinity. A quota or DOTNET_PROCESSOR_COUNT may make the true number lower.
};

/// The program's name, as "Shop". The rest of its command line may hold secrets.
struct ProgramNamed {
  std::string name{};
};

/// No event that comes after this one in its stream is older.
struct OrderMark {};

/// What a session carries. A file has it all in one stream.
enum class Stream : std::uint8_t { all, counters, runtime, requests };

/// Some events of the stream are missing: the runtime dropped them, or the session was not open.
struct EventsLost {
  Stream stream = Stream::all;
};

// The pool.

enum class Counter : std::uint8_t {
  threads,
  queued,
  completed,
  lock_contentions,
  timers,
  assemblies,
  jitted_methods,
  gc_paused_ms,
  gen0_collections,
  gen1_collections,
  gen2_collections,
  gen0_bytes,
  gen1_bytes,
  gen2_bytes,
  large_object_bytes,
  pinned_object_bytes,
};

struct CounterRead {
  Counter counter{};
  double value = 0;
  /// EventCounters give a total as its increase since their last tick. The runtime's meter gives it whole.
  bool is_increase = false;
};

/// In the runtime's order.
enum class GoalReason : std::uint8_t {
  warmup,
  initializing,
  random_move,
  climbing_move,
  change_point,
  stabilizing,
  starvation,
  thread_timed_out,
  cooperative_blocking,
  unknown,
};

struct GoalChanged {
  int goal = 0;
  GoalReason reason{};
};

/// Hill climbing has measured the pool's throughput once more.
struct ThroughputSampled {};

struct LimitsSet {
  int min_threads = 0;
  int max_threads = 0;
};

// Threads.

/// The runtime begins to hold every managed thread still, for the garbage collector or for the sampler.
struct PauseBegan {
  bool is_for_gc = false;
};

struct PauseEnded {
  bool is_for_gc = false;
  Duration length{};
};

struct LockWait {
  std::uint64_t lock = 0;
  ThreadId owner = 0;  ///< 0 if it is unknown.
};

struct LockWaitBegan {
  LockWait wait{};
};
struct LockWaitEnded {};

/// A wait for a task, a semaphore, an event or a monitor, on .NET 9 and newer.
struct WaitBegan {};
struct WaitEnded {};

/// The sampler has taken the stack of the event's thread.
struct Sampled {
  bool is_in_managed_code = false;
};

// Code. `Module` and `Method` are events too.

/// The event's thread begins to compile a method. A new `Method` follows when it is done.
struct CompilationBegan {};
/// Stands for that `Method` in the order of time, once its name has been taken out.
struct CompilationEnded {};

/// The runtime has listed all of its code, as it does at the end of a session.
struct RundownEnded {};

struct IlMap {
  std::uint64_t method = 0;
  std::vector<Method::Mapping> mappings{};
  bool precedes_method = false;  ///< As in a rundown. Otherwise it follows it.
};

// Requests, and the queues that they wait in.

/// The path is a user's data. It serves to find a route's template, and is never shown.
struct RequestBegan {
  std::string path{};
};

/// One series of a route, since the meters were switched on.
struct RouteMatched {
  std::string route{};
  std::int64_t total = 0;
};

/// The requests of one route, method and status that ended during one tick.
struct RouteFinished {
  std::string route{};
  std::int64_t count = 0;
  Duration time{};  ///< Their sum.
  Duration p50{};
  Duration p99{};
};

/// One series, of the requests that began since the meters were switched on.
struct RequestsActive {
  std::int64_t count = 0;
};

enum class QueueKind : std::uint8_t { http_client, npgsql, rate_limiter };
enum class QueueFigure : std::uint8_t {
  in_use,
  waiters,
  capacity,
  // These are HttpClient's alone.
  multiplexed_connections,
  http1_connections,
  encrypted_calls,  ///< They are not among those `in_use`.
};

/// One series of one queue. Several of one figure add up.
struct QueueRead {
  QueueKind kind{};
  /// A host, a pool's name or a policy. Where a pool is named by its connection string, "=" and a hash of it.
  std::string name{};
  int port = 0;
  QueueFigure figure{};
  std::int64_t value = 0;
};

/// The meters have sent all of one tick.
struct MetersTicked {};
/// Routes that finish their first request from now on will send no RouteFinished.
struct HistogramsExhausted {};
/// Another tool has the meters, with settings that shut us out.
struct MetersRefused {};

// Our own assembly, where an operator has had it loaded.

/// In the order of the assembly's LeaseState.
enum class LeaseState : std::uint8_t {
  none,  ///< There has been no lease yet.
  held,
  released,  ///< Its owner ended it.
  lapsed,    ///< It was not renewed in time.
  yielded,   ///< The program set a minimum of its own.
  forced,    ///< The runtime lets no code change the minimum.
  failed,    ///< An exception in the assembly ended it.
};

/// Sent ten times a second during a lease, and in answer to each new session.
struct ReliefReported {
  // Of the lease that is held, or else of the last one.
  std::uint64_t owner = 0;
  Time until{};
  LeaseState state{};
  int original_min_threads = 0;

  LimitsSet limits{};
  int threads = 0;
  int busy = 0;
  bool are_processors_full = false;
  std::optional<Duration> queue_delay{};  ///< Of an item that the assembly queues.
};

// What no trace tells.

struct SettingsRead {
  std::optional<int> processors{};  ///< Environment.ProcessorCount.
  /// Known where a variable or runtimeconfig.json fixes them, since the program cannot then change them.
  std::optional<int> min_threads{};
  std::optional<int> max_threads{};
};

struct ProcessRead {
  ProcessStats stats{};
};

struct SocketsRead {
  int clients = 0;                ///< Connections to the ports on which it listens, accepted or not.
  std::map<int, int> outgoing{};  ///< Its other connections, by the port at the far end.
};

/// How long each thread has waited for a processor, since it began.
struct DelaysRead {
  Instant began{};  ///< The reading lasted from then until the event's time.
  std::map<ThreadId, Duration> total{};
};

/// How long ago each thread last ran.
struct ThreadsRead {
  std::map<ThreadId, Duration> unmoved_for{};
  bool has_old_worker =
      false;  ///< One that is named as a worker has slept for longer than an idle one lives.
};

/// The meters of requests were switched on or off, so their counts begin again.
struct MetersSwitched {};

/// Where the user's method that serves a route calls a function.
struct HandlerFound {
  std::string route{};
  std::string callee{};
  Site site{};
};

/// What was seen of a thread before and after its stack was taken.
enum class Motion : std::uint8_t { moving, asleep };

struct CapturedThread {
  ThreadId id = 0;
  std::shared_ptr<const Frames> frames{};
  bool is_cut = false;  ///< The stack is too deep, and its outer frames are missing.
  /// A thread inherits the name of the one that started it, and work may rename its worker. So this counts
  /// only where the stack is cut. Absent where names are unknown.
  std::optional<bool> has_worker_name{};
  Motion motion{};
  Duration unmoved_for{};
  std::optional<LockWait> lock{};  ///< From the memory of the process.
};

/// The stack of each managed thread, at one moment.
struct Captured {
  Time wall_time{};
  std::vector<CapturedThread> threads{};
};

struct CaptureFailed {
  std::string reason{};  ///< A sentence.
};

using Happening =
    std::variant<TraceBegan, ProgramNamed, OrderMark, EventsLost, CounterRead, GoalChanged, ThroughputSampled,
                 LimitsSet, PauseBegan, PauseEnded, LockWaitBegan, LockWaitEnded, WaitBegan, WaitEnded,
                 Sampled, Module, Method, IlMap, RundownEnded, RequestBegan, RouteMatched, RouteFinished,
                 RequestsActive, QueueRead, MetersTicked, HistogramsExhausted, MetersRefused, ReliefReported,
                 SettingsRead, ProcessRead, SocketsRead, ThreadsRead, MetersSwitched, HandlerFound, Captured,
                 CaptureFailed, CompilationBegan, CompilationEnded, DelaysRead>;

struct Event {
  Instant time{};
  ThreadId thread = 0;
  Happening what{};
  std::shared_ptr<const RawStack> stack{};  ///< Of a sample, or of the beginning of a wait.

  /// Null if it is of another type.
  template <class Type>
  const Type* as() const {
    return std::get_if<Type>(&what);
  }
};

}  // namespace poolwatch::dotnet::trace
