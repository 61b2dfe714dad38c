#include "analysis/thread_stack.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include "waits.hpp"
#include "work.hpp"

namespace poolwatch::dotnet::analysis {
namespace {

using trace::Author;
using trace::Frame;
using FrameSpan = std::span<const Frame>;

constexpr std::string_view runs_items = "ThreadPoolWorkQueue.Dispatch";

bool is_users(const Frame& frame) { return frame.author == Author::user; }
bool has_word(const Frame& frame, std::string_view word) {
  return frame.site.function.find(word) != std::string::npos;
}

/// One call of an async method leaves up to four frames: its body, two builders, and a stub of the same name.
trace::Frames without_plumbing(FrameSpan frames) {
  trace::Frames kept;
  bool follows_builder = false;
  bool is_in_native_code = false;
  for (const Frame& frame : frames) {
    const std::string& name = frame.site.function;
    const bool is_builder =
        frame.author == Author::runtime && name.starts_with("Async") && name.ends_with(".Start");
    const bool is_async_stub = follows_builder && !kept.empty() && name == kept.back().site.function;
    follows_builder = is_builder;
    is_in_native_code |= kept.empty() && name.starts_with("IL_STUB_PInvoke");
    if (!is_builder && !is_async_stub && !name.starts_with("IL_STUB_")) kept.push_back(frame);
  }
  if (is_in_native_code && !kept.empty() && kept.front().author >= Author::package)
    kept.front().calls = trace::HiddenCall::native;
  return kept;
}

/// ASP.NET Core calls a handler through a method that it generates, and a small handler is inlined there.
FrameSpan::iterator find_handler_call(FrameSpan frames) {
  return std::ranges::adjacent_find(frames, [](const Frame& callee, const Frame& caller) {
    return callee.site.function.starts_with("lambda_method") &&
           (caller.author == Author::web_framework || caller.author == Author::user);
  });
}

bool passes_request_on(const Frame& frame) {
  return frame.author == Author::web_framework &&
         (has_word(frame, "Middleware") || has_word(frame, "Invoker."));
}

/// Whether a call of the framework that waits for a task, such as Request.Body.Read, shows none to its
/// caller.
bool hides_its_task(const Frame& call) {
  constexpr std::string_view with_users_task[]{"Task", "ValueTask", "Configured", "Lazy.", "Parallel"};
  return call.author != Author::generated &&
         std::ranges::none_of(with_users_task, [&](std::string_view prefix) {
           return call.site.function.starts_with(prefix);
         });
}

/// The innermost frame of the user's or, failing that, of a package.
FrameSpan::iterator find_site(FrameSpan frames) {
  auto best = std::ranges::max_element(frames, {}, &Frame::author);
  if (best == frames.end() || best->author < Author::package) return frames.end();
  // A library that no list names passes for the user's, but seldom comes with its lines.
  const auto lined = std::find_if(best, frames.end(), [&](const Frame& frame) {
    return frame.author == best->author && frame.site.line > 0;
  });
  return best->has_source || lined == frames.end() ? best : lined;
}

}  // namespace

ThreadStack::ThreadStack(const trace::Frames& innermost_first) : frames(without_plumbing(innermost_first)) {
  const auto has = [&](std::string_view function) {
    return std::ranges::any_of(frames, [&](const Frame& frame) { return frame.site.function == function; });
  };
  is_in_item = has(runs_items);
  is_of_pool = is_in_item || has("PortableThreadPool.WorkerThread.WorkerThreadStart");
  if (is_of_pool && !is_in_item) return;

  const FrameSpan all(frames);
  const auto handler_call = find_handler_call(all);
  // The user's frames further out are those of middleware, which has only passed the request on.
  const FrameSpan inner(all.begin(), std::find_if(all.begin(), handler_call, passes_request_on));
  const FrameWait found = find_wait(all);
  wait = {.kind = found.kind, .detail = found.detail};
  is_parked = found.is_parked;
  work = find_work(all, found);
  began_request = has("HttpProtocol.ProcessRequests");

  const auto own = find_site(inner);
  if (own == inner.end()) {
    if (handler_call == all.end()) return;
    inlined_handler = handler_call->site.function;
    if (handler_call != all.begin()) inlined_callee = std::prev(handler_call)->site.function;
    return;
  }
  site = own->site;
  const auto library =
      std::find_if(inner.begin(), own, [](const Frame& frame) { return frame.author >= Author::package; });
  if (library != own) {
    wait.library_call = library->site;
  } else if (wait.kind == WaitKind::task && own != inner.begin() && hides_its_task(*std::prev(own))) {
    wait.library_call = std::prev(own)->site;
  }
  const auto outer = std::find_if(std::next(own), inner.end(), [&](const Frame& frame) {
    return is_users(frame) && frame.site.function != own->site.function;
  });
  if (outer != inner.end()) caller = outer->site;
}

trace::Frames outside_item(const trace::Frames& innermost_first) {
  const auto dispatch = std::ranges::find_if(
      innermost_first, [](const Frame& frame) { return frame.site.function == runs_items; });
  return {dispatch == innermost_first.end() ? dispatch : std::next(dispatch), innermost_first.end()};
}

}  // namespace poolwatch::dotnet::analysis
