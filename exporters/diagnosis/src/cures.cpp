#include "cures.hpp"

#include <cctype>

namespace poolwatch::diagnosis {
namespace {

std::string_view cure_in_csharp(WaitKind kind) {
  switch (kind) {
    case WaitKind::sleep: return "use await Task.Delay(...) in place of Thread.Sleep";
    case WaitKind::task:
      return "await the task in place of .Result, .Wait() or .GetAwaiter().GetResult(), and make the callers "
             "async";
    case WaitKind::lock:
      return "move the slow work out of the lock, or guard it with await SemaphoreSlim.WaitAsync()";
    case WaitKind::permit: return "use await SemaphoreSlim.WaitAsync() in place of Wait()";
    case WaitKind::socket: return "await the call's async form, such as SendAsync or ExecuteReaderAsync";
    case WaitKind::file: return "await the call's async form, such as ReadAsync";
    case WaitKind::other: break;
  }
  return "await the blocking call's async form, or move it to a thread of its own "
         "(TaskCreationOptions.LongRunning)";
}

std::string_view cure_in_cpp(WaitKind kind) {
  switch (kind) {
    case WaitKind::sleep: return "await a timer instead of sleeping";
    case WaitKind::task: return "await the task instead of blocking on it";
    case WaitKind::lock: return "move the slow work out of the lock";
    case WaitKind::permit: return "hold each permit for less time";
    case WaitKind::socket: return "make that call faster, or asynchronous";
    case WaitKind::file:
    case WaitKind::other: break;
  }
  return "make the blocking call asynchronous, or move it to a thread of its own";
}

}  // namespace

std::string as_command(std::string_view action) {
  return static_cast<char>(std::toupper(action.front())) + std::string(action.substr(1)) + ".";
}

std::string_view cure(std::optional<WaitKind> kind, SourceKind source) {
  const WaitKind known = kind.value_or(WaitKind::other);
  return source == SourceKind::dotnet ? cure_in_csharp(known) : cure_in_cpp(known);
}

}  // namespace poolwatch::diagnosis
