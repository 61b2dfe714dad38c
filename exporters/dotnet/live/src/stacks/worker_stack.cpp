#include "stacks/worker_stack.hpp"

#include <algorithm>
#include <span>
#include <string_view>

namespace poolwatch::dotnet {
namespace {

using Frames = std::span<const Frame>;

struct KnownWait {
  std::string_view prefix;
  WaitKind kind;
};

/// A thread that is in one of these is parked, or about to be.
constexpr KnownWait parking_calls[]{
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
constexpr KnownWait calls_that_may_wait[]{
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
    {"RandomAccess.", WaitKind::file},
    {"FileStream.", WaitKind::file},
    {"File.", WaitKind::file},
    {"BlockingCollection.", WaitKind::other},
};

std::optional<WaitKind> kind_in(std::span<const KnownWait> table, const Frame& frame) {
  for (const KnownWait& known : table) {
    if (frame.site.function.starts_with(known.prefix)) return known.kind;
  }
  return std::nullopt;
}

std::optional<WaitKind> find_wait(Frames frames, Rest rest) {
  // These may run work on the calling thread, so what called them is not what the thread waits for.
  const auto runs_work = [](const Frame& frame) {
    return frame.site.function.starts_with("Task.Execute") || frame.site.function.ends_with(".MoveNext");
  };
  bool is_parked = rest != Rest::none;
  std::optional<WaitKind> kind;
  // The outermost wins: Socket.Receive may wait on an event, which waits on a monitor.
  for (const Frame& frame : frames) {
    if (frame.author != Author::runtime || runs_work(frame)) break;
    const auto parking = kind_in(parking_calls, frame);
    is_parked |= parking.has_value();
    if (const auto named = parking ? parking : kind_in(calls_that_may_wait, frame)) kind = named;
  }
  if (!is_parked) return std::nullopt;
  // Before .NET 10 a `lock` statement waits inside the runtime, and so its own method is the innermost.
  // So does a call of native code, which the futex mostly tells apart.
  const bool is_in_statement = rest == Rest::on_futex && frames.front().author > Author::web_framework;
  return kind.value_or(is_in_statement ? WaitKind::lock : WaitKind::other);
}

/// ASP.NET Core calls a handler through a method that it generates, and a small handler is inlined there.
Frames::iterator find_handler_call(Frames frames) {
  return std::ranges::adjacent_find(frames, [](const Frame& callee, const Frame& caller) {
    return callee.site.function.starts_with("lambda_method") &&
           (caller.author == Author::web_framework || caller.author == Author::user);
  });
}

bool passes_request_on(const Frame& frame) {
  const auto has = [&](const char* word) { return frame.site.function.find(word) != std::string::npos; };
  return frame.author == Author::web_framework && (has("Middleware") || has("Invoker."));
}

std::optional<Site> find_site(Frames frames) {
  const auto rank = [](const Frame& frame) { return std::pair(frame.author, frame.site.line > 0); };
  const auto best = std::ranges::max_element(frames, {}, rank);
  return best != frames.end() && best->author >= Author::package ? std::optional(best->site) : std::nullopt;
}

/// One call of an async method leaves up to four frames: its body, two builders, and a stub of the same name.
std::vector<Frame> without_plumbing(std::vector<Frame> frames) {
  std::vector<Frame> kept;
  bool follows_builder = false;
  for (Frame& frame : frames) {
    const std::string& name = frame.site.function;
    const bool is_builder =
        frame.author == Author::runtime && name.starts_with("Async") && name.ends_with(".Start");
    const bool is_stub = follows_builder && !kept.empty() && name == kept.back().site.function;
    follows_builder = is_builder;
    if (!is_builder && !is_stub && !name.starts_with("IL_STUB_")) kept.push_back(std::move(frame));
  }
  return kept;
}

}  // namespace

WorkerStack::WorkerStack(std::vector<Frame> innermost_first, Rest rest)
    : frames(without_plumbing(std::move(innermost_first))) {
  const auto has = [&](std::string_view function) {
    return std::ranges::any_of(frames, [&](const Frame& frame) { return frame.site.function == function; });
  };
  is_of_pool = has("PortableThreadPool.WorkerThread.WorkerThreadStart");
  is_idle = frames.empty() || (is_of_pool && !has("ThreadPoolWorkQueue.Dispatch"));
  if (is_idle) return;

  const Frames all(frames);
  const auto handler_call = find_handler_call(all);
  // The user's frames further out are those of middleware, which has only passed the request on.
  site = find_site({all.begin(), std::find_if(all.begin(), handler_call, passes_request_on)});
  wait = find_wait(all, rest);
  if (!site && handler_call != all.end()) inlined_handler = handler_call->site.function;
  began_request = has("HttpProtocol.ProcessRequests");
}

}  // namespace poolwatch::dotnet
