#include "judging/blocking_call.hpp"

#include <algorithm>
#include <span>
#include <string_view>

namespace poolwatch::dotnet::check {
namespace {

using trace::Author;
using trace::Frame;
using Prefixes = std::span<const std::string_view>;

// Innermost frames.
constexpr std::string_view parking_leaves[]{
    "Monitor.Wait", "Monitor.ObjWait",           "WaitHandle.Wait",        "Thread.Sleep",
    "Thread.Join",  "ManualResetEventSlim.Wait", "SemaphoreSlim.WaitUntil"};
constexpr std::string_view receiving_leaves[]{"Interop.Sys.Receive", "Interop.Sys.Accept", "Interop.Sys.Poll",
                                              "Interop.Sys.Select"};
constexpr std::string_view transferring_leaves[]{
    "Interop.Sys.Read",  "Interop.Sys.PRead",   "Interop.Sys.Write",    "Interop.Sys.PWrite",
    "Interop.Sys.FSync", "Interop.Sys.Open",    "Interop.Sys.CopyFile", "Interop.Sys.Send",
    "Interop.Sys.FLock", "Interop.Sys.Connect", "Interop.Sys.GetHost",  "Interop.Sys.GetNameInfo"};

// What the user's code calls. The runtime also locks, waits and reads files for ends of its own.
constexpr std::string_view task_entries[]{"Task.", "TaskAwaiter.", "ValueTask", "Configured"};
constexpr std::string_view lock_entries[]{"Monitor.", "Lock.", "ReaderWriterLock"};
constexpr std::string_view waiting_entries[]{
    "Thread.Sleep",        "Thread.Join",         "SemaphoreSlim.Wait",  "ManualResetEventSlim.Wait",
    "WaitHandle.",         "Monitor.Wait",        "CountdownEvent.Wait", "Barrier.SignalAndWait",
    "BlockingCollection.", "Process.WaitForExit", "SpinWait.SpinUntil",  "NamedPipeClientStream.Connect"};
constexpr std::string_view polling_entries[]{"SpinWait.SpinUntil", "NamedPipeClientStream.Connect"};
constexpr std::string_view mutex_entries[]{"WaitHandle."};
constexpr std::string_view lazy_entries[]{"Lazy."};
constexpr std::string_view file_entries[]{
    "File",         "Stream",        "BufferedStream", "BufferedFileStream",
    "OSFileStream", "RandomAccess.", "Binary",         "Text",
    "Json",         "Xml",           "XDocument.",     "ReadLinesIterator.",
    "Deflate",      "GZip",          "Brotli",         "ZLib",
    "Zip",          "Crypto",        "Hash",           "LiteHash",
    "SHA",          "MD5."};

/// These wait while they are enumerated, so the user's code may reach them through any operator of LINQ.
constexpr std::string_view waiting_iterators[]{"ReadLinesIterator.",
                                               "BlockingCollection.GetConsumingEnumerable"};

/// Despite their names, these exist to block.
constexpr std::string_view bridges_from_async[]{"TaskToAsyncResult.",
                                                "TaskAsyncEnumerableExtensions.ToBlockingEnumerable"};

/// With one of these between the user's line and the wait, the line did not ask for that wait.
constexpr std::string_view others_business[]{
    // It runs whatever was waiting for a task.
    "Task.RunContinuations", "Task.Execute", "AwaitTaskContinuation.",
    // It waits for its own helpers, or not, as they happen to finish.
    "Parallel.", "TaskReplicator.", "ParallelEnumerable.", "QueryTaskGroupState.",
    // The program starts or ends.
    "Host.", "HostingAbstractions", "WebApplication", "WebHost"};

bool is_one_of(const Frame& frame, Prefixes prefixes) {
  return std::ranges::any_of(
      prefixes, [&](std::string_view prefix) { return frame.site.function.starts_with(prefix); });
}

/// Parts of the framework also come as packages.
bool is_of_framework(const Frame& frame) {
  if (frame.author != Author::package) return frame.author != Author::user;
  return frame.assembly.starts_with("Microsoft.Extensions.");
}

/// The frames of the framework that lie between the wait and the code that called for it.
class FrameworkCall {
 public:
  explicit FrameworkCall(const analysis::ThreadStack& stack)
      : frames_(stack.frames.begin(), std::ranges::find_if(stack.frames, [&](const Frame& frame) {
                  return !is_of_framework(frame) || frame.site.function == stack.inlined_handler;
                })) {}

  bool empty() const { return frames_.empty(); }
  bool enters_at(Prefixes prefixes) const {
    const auto is_entry = [&](const Frame& frame) {
      return (&frame == &frames_.back() || is_one_of(frame, waiting_iterators)) && is_one_of(frame, prefixes);
    };
    return std::ranges::any_of(frames_, is_entry);
  }
  bool ends_in(Prefixes prefixes) const { return !empty() && is_one_of(frames_.front(), prefixes); }
  bool passes(std::string_view prefix) const {
    return std::ranges::any_of(frames_, [&](const Frame& frame) { return is_one_of(frame, {&prefix, 1}); });
  }

  bool is_yielding_before_wait() const {
    const bool is_in_wait = passes("Task.SpinThenBlockingWait") || passes("SemaphoreSlim.Wait") ||
                            passes("ManualResetEventSlim.Wait");
    return is_in_wait && (passes("SpinWait.") || passes("Thread.Yield"));
  }

  bool is_users_business() const {
    const auto is_foreign = [](const Frame& frame) {
      return is_one_of(frame, others_business) || frame.site.function.ends_with("..cctor");
    };
    if (empty()) return true;
    const std::string& entry = frames_.back().site.function;
    const bool is_async = entry.find("Async") != std::string::npos && !enters_at(bridges_from_async);
    const bool only_spins = passes("SpinWait.") && !is_yielding_before_wait() && !enters_at(polling_entries);
    return !is_async && !only_spins && std::ranges::none_of(frames_, is_foreign);
  }

 private:
  std::span<const Frame> frames_;
};

std::optional<Proof> proof_for_lock(const FrameworkCall& call, const WaitsFor& wait) {
  if (call.enters_at(mutex_entries)) return Proof::lasted;
  // A value that is merely being computed is first-use loading.
  if (call.enters_at(lazy_entries)) return Proof::holder_waits;
  // Writers to the console queue for its lock behind the one whose write is stuck.
  const bool is_users =
      call.empty() || call.enters_at(lock_entries) || wait.detail == WaitDetail::standard_output;
  return is_users ? std::optional(Proof::unhindered) : std::nullopt;
}

std::optional<Proof> proof_for_socket(const FrameworkCall& call, bool is_parked) {
  if (is_parked) return Proof::lasted;
  if (call.passes("SocketAsyncEventArgs.")) return std::nullopt;
  if (call.ends_in(receiving_leaves)) return Proof::lasted;
  return call.ends_in(transferring_leaves) ? std::optional(Proof::asleep) : std::nullopt;
}

/// Calls that exist to wait need little proof. Those that mostly return at once need much.
std::optional<Proof> proof_needed(const FrameworkCall& call, const WaitsFor& wait, Witness witness) {
  if (!wait.kind || !call.is_users_business()) return std::nullopt;
  if (wait.kind == WaitKind::lock) return proof_for_lock(call, wait);
  if (witness == Witness::lock_event)
    return wait.detail == WaitDetail::standard_output ? proof_for_lock(call, wait) : std::nullopt;

  const bool is_parked =
      witness == Witness::wait_event || call.ends_in(parking_leaves) || call.is_yielding_before_wait();
  if (wait.kind == WaitKind::socket) return proof_for_socket(call, is_parked);
  if (wait.kind == WaitKind::file) {
    const bool is_users = call.enters_at(file_entries) || wait.detail == WaitDetail::standard_output;
    if (is_users && is_parked) return Proof::unhindered;
    return is_users && call.ends_in(transferring_leaves) ? std::optional(Proof::asleep) : std::nullopt;
  }
  if (!is_parked) return std::nullopt;
  if (wait.kind == WaitKind::task)
    return call.enters_at(task_entries) && !wait.library_call ? Proof::began : Proof::lasted;
  const bool is_users = call.enters_at(waiting_entries) || wait.detail == WaitDetail::connection_pool;
  return is_users ? std::optional(Proof::lasted) : std::nullopt;
}

}  // namespace

std::optional<BlockingCall> find_blocking_call(const analysis::ThreadStack& stack, Witness witness,
                                               const TestCode& tests) {
  const auto own = std::ranges::find_if(stack.frames, [&](const Frame& frame) {
    if (!stack.site) return !stack.inlined_handler.empty() && frame.site.function == stack.inlined_handler;
    return frame.author == Author::user && frame.site == stack.site;
  });
  if (own == stack.frames.end() || tests.contains(own->assembly)) return std::nullopt;

  WaitsFor wait = stack.wait;
  if (witness == Witness::lock_event && !wait.kind) wait.kind = WaitKind::lock;
  const FrameworkCall call(stack);
  const auto needs = proof_needed(call, wait, witness);
  if (!needs) return std::nullopt;

  Finding finding{.site = own->site, .source_path = own->source_path, .waits_for = std::move(wait)};
  if (stack.caller) finding.callers = {{*stack.caller}};
  for (const Frame& frame : stack.frames) finding.frames.push_back(frame.site);
  return BlockingCall{.finding = std::move(finding),
                      .needs = *needs,
                      .needs_long_stay = stack.wait.detail == WaitDetail::standard_output,
                      .is_yielding = call.is_yielding_before_wait()};
}

bool surely_waits(const analysis::ThreadStack& stack) {
  const FrameworkCall call(stack);
  const auto needs = proof_needed(call, stack.wait, Witness::sampler);
  return needs && *needs <= Proof::lasted && !call.is_yielding_before_wait();
}

}  // namespace poolwatch::dotnet::check
