#include "work.hpp"

#include <algorithm>
#include <string_view>

namespace poolwatch::dotnet::analysis {
namespace {

using trace::Author;
using trace::Frame;

/// The questions that tell requests, listeners and background work apart.
class WorkClues {
 public:
  WorkClues(std::span<const Frame> frames, const FrameWait& wait) : frames_(frames), wait_(wait) {}

  /// After an `await` in Main, a worker waits there for as long as the program runs.
  bool runs_host() const {
    static constexpr std::string_view calls[]{"WebApplication.Run", "HostingAbstractionsHostExtensions.Run",
                                              "HostingAbstractionsHostExtensions.WaitForShutdown",
                                              "WebHostExtensions.Run", "WebHostExtensions.WaitForShutdown"};
    return any([](const Frame& frame) { return std::ranges::count(calls, frame.site.function) > 0; });
  }

  bool has_frame_of(Author author) const { return std::ranges::count(frames_, author, &Frame::author) > 0; }

  bool is_in_controller() const {
    return any([](const Frame& frame) {
      return frame.author == Author::user && frame.site.function.find("Controller.") != std::string::npos;
    });
  }

  bool has_loop_of(Author author) const {
    return any(
        [&](const Frame& frame) { return frame.author == author && frame.is_in_endless_loop == true; });
  }

  /// A package loops to retry or to read a reply, so its loop counts only where no code of the user's called
  /// it.
  bool has_own_loop() const {
    return has_loop_of(has_frame_of(Author::user) ? Author::user : Author::package);
  }

  /// Commands often have this name too. A service with no loop waits for its end, or in a package's loop.
  bool is_hosted_service() const {
    const bool may_wait_for_good =
        wait_.kind.value_or(WaitKind::other) == WaitKind::other || has_frame_of(Author::package);
    return any([&](const Frame& frame) {
      return frame.author == Author::user && frame.site.function.ends_with(".ExecuteAsync") &&
             (may_wait_for_good || frame.is_in_endless_loop != false);
    });
  }

  /// A request that has awaited something goes on with no frame of the server's.
  bool is_continuation() const {
    const Frame* outermost = outermost_of_user();
    return outermost != nullptr && outermost->is_async && outermost->is_in_endless_loop == false &&
           outermost->site.function != "Program.Main";
  }

  bool surely_takes_once() const {
    return !any([](const Frame& frame) {
      return frame.site.function.ends_with(".GetConsumingEnumerable") ||
             (frame.author >= Author::package && frame.is_in_endless_loop != false);
    });
  }

  /// An action that is not async has the server's frames under it.
  bool may_be_action() const {
    return is_in_controller() && (outermost_of_user()->is_async || !has_own_loop());
  }

  /// This is how code waits for shutdown, more often than how a request waits.
  bool waits_for_bare_event() const {
    return wait_.kind == WaitKind::other && !wait_.detail && !wait_.takes_from_queue &&
           !has_frame_of(Author::package);
  }

 private:
  bool any(const auto& test) const { return std::ranges::any_of(frames_, test); }

  const Frame* outermost_of_user() const {
    const auto found = std::ranges::find(frames_.rbegin(), frames_.rend(), Author::user, &Frame::author);
    return found == frames_.rend() ? nullptr : &*found;
  }

  std::span<const Frame> frames_;
  const FrameWait& wait_;
};

}  // namespace

Work find_work(std::span<const Frame> frames, const FrameWait& wait) {
  if (wait.kind == WaitKind::lock || wait.detail == WaitDetail::standard_output) return Work::awaited;
  const WorkClues clues(frames, wait);
  if (clues.runs_host()) return Work::listener;
  const bool is_request = clues.has_frame_of(Author::web_framework) || clues.may_be_action();
  if (wait.takes_from_queue) {
    const bool loops = clues.has_loop_of(Author::user) || clues.has_loop_of(Author::package);
    const bool takes_once = is_request ? !loops : clues.is_continuation() && clues.surely_takes_once();
    if (!takes_once) return Work::listener;
  }
  if (is_request) return Work::awaited;
  if (wait.detail == WaitDetail::parallel_loop) return Work::background;
  if (clues.has_own_loop() || clues.is_hosted_service()) return Work::listener;
  return clues.is_continuation() && !clues.waits_for_bare_event() ? Work::awaited : Work::background;
}

}  // namespace poolwatch::dotnet::analysis
