#include "waits.hpp"

#include <algorithm>
#include <string_view>

namespace poolwatch::dotnet::analysis {
namespace {

using trace::Author;
using trace::Frame;

template <class Meaning>
struct KnownCall {
  std::string_view prefix;
  Meaning meaning;
};

/// A thread that is in one of these is parked, or about to be.
constexpr KnownCall<WaitKind> parking_calls[]{
    {"Thread.Sleep", WaitKind::sleep},
    {"Task.InternalWait", WaitKind::task},
    {"Task.SpinThenBlockingWait", WaitKind::task},
    {"Task.WaitAll", WaitKind::task},
    {"Task.WaitAny", WaitKind::task},
    {"SemaphoreSlim.Wait", WaitKind::permit},
    {"Monitor.Wait", WaitKind::other},
    {"Monitor.ObjWait", WaitKind::other},
    {"ManualResetEventSlim.Wait", WaitKind::other},
    {"WaitHandle.Wait", WaitKind::other},
    {"Thread.Join", WaitKind::other},
};

/// These mostly return at once. They say what a thread waits for, if there is other evidence that it waits.
constexpr KnownCall<WaitKind> calls_that_may_wait[]{
    {"Monitor.Enter", WaitKind::lock},
    {"Monitor.TryEnter", WaitKind::lock},
    {"Monitor.ReliableEnter", WaitKind::lock},
    {"Lock.", WaitKind::lock},
    {"ReaderWriterLockSlim.", WaitKind::lock},
    {"ReaderWriterLock.", WaitKind::lock},
    {"Socket.", WaitKind::socket},
    {"SocketPal.", WaitKind::socket},
    {"NetworkStream.", WaitKind::socket},
    {"Dns.", WaitKind::socket},
    {"HttpClient.Send", WaitKind::socket},
    {"HttpMessageInvoker.Send", WaitKind::socket},
    {"HttpConnectionPool.Send", WaitKind::socket},
    {"RandomAccess.", WaitKind::file},
    {"FileStream.", WaitKind::file},
    {"File.", WaitKind::file},
    {"BlockingCollection.", WaitKind::other},
    {"TaskAsyncEnumerableExtensions.ToBlockingEnumerable", WaitKind::task},
};

/// Anywhere between the wait and the user's line.
constexpr KnownCall<WaitDetail> telling_calls[]{
    {"ConsolePal.Write", WaitDetail::standard_output},
    {"Console.Write", WaitDetail::standard_output},
    {"ConsoleLoggerProcessor.Enqueue", WaitDetail::standard_output},
    {"PoolingDataSource.Get", WaitDetail::connection_pool},
    {"DbConnectionPool.TryGetConnection", WaitDetail::connection_pool},
    {"WaitHandleDbConnectionPool.TryGetConnection", WaitDetail::connection_pool},
    {"ConnectionPool.GetSession", WaitDetail::connection_pool},
};

template <class Meaning, std::size_t size>
std::optional<Meaning> meaning_in(const KnownCall<Meaning> (&table)[size], const Frame& frame) {
  for (const auto& known : table) {
    if (frame.site.function.starts_with(known.prefix)) return known.meaning;
  }
  return std::nullopt;
}

/// These may run work on the calling thread, so what called them is not what the thread waits for.
bool runs_work(const Frame& frame) {
  const std::string& function = frame.site.function;
  return function.starts_with("Task.Execute") || function.ends_with(".MoveNext");
}

std::optional<WaitDetail> find_detail(std::span<const Frame> frames) {
  for (const Frame& frame : frames) {
    if (frame.author == Author::user) break;
    if (const auto detail = meaning_in(telling_calls, frame)) return detail;
  }
  const auto spreads_work = [](const Frame& frame) {
    const std::string& function = frame.site.function;
    // Parallel.ForEachAsync has a bounded number of workers.
    return frame.author == Author::runtime && function.find("Async") == std::string::npos &&
           (function.starts_with("Parallel.") || function.starts_with("TaskReplicator."));
  };
  return std::ranges::any_of(frames, spreads_work) ? std::optional(WaitDetail::parallel_loop) : std::nullopt;
}

bool is_wait_for_mutex(std::span<const Frame> frames) {
  const auto caller =
      std::ranges::find_if(frames, [](const Frame& frame) { return frame.author != Author::runtime; });
  return caller != frames.begin() && caller != frames.end() && caller->calls == trace::HiddenCall::mutex &&
         std::prev(caller)->site.function.starts_with("WaitHandle.WaitOne");
}

}  // namespace

FrameWait find_wait(std::span<const Frame> frames) {
  FrameWait wait{.detail = find_detail(frames)};
  // The outermost wins: Socket.Receive may wait on an event, which waits on a monitor.
  for (const Frame& frame : frames) {
    if (frame.author != Author::runtime || runs_work(frame)) break;
    const auto parking = meaning_in(parking_calls, frame);
    wait.is_parked |= parking.has_value();
    if (const auto kind = parking ? parking : meaning_in(calls_that_may_wait, frame)) wait.kind = kind;
    wait.takes_from_queue |= frame.site.function.starts_with("BlockingCollection.") &&
                             frame.site.function.find("Add") == std::string::npos;
  }
  if (is_wait_for_mutex(frames)) wait.kind = WaitKind::lock;
  if (wait.detail == WaitDetail::standard_output) wait.kind = WaitKind::file;
  if (wait.detail == WaitDetail::connection_pool) wait.kind = WaitKind::permit;
  if (wait.kind || frames.empty()) return wait;

  // Before .NET 10 a `lock` waits inside the runtime and leaves no frame. A call of native code leaves none.
  if (frames.front().calls == trace::HiddenCall::lock) wait.kind = WaitKind::lock;
  if (frames.front().calls == trace::HiddenCall::native) {
    wait.kind = WaitKind::other;
    wait.detail = WaitDetail::native_call;
  }
  return wait;
}

}  // namespace poolwatch::dotnet::analysis
