#include "waits.hpp"

#include <alloca.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/select.h>
#include <unistd.h>

#include <array>
#include <thread>

namespace shop {
namespace {

using namespace std::chrono_literals;

constexpr int line_of_inlined_read = __LINE__ + 3;
[[gnu::always_inline]] inline void read_inlined(Things& things) {
  char byte = 0;
  things.passed += static_cast<int>(read(things.socket, &byte, 1));
}

/// Its frame can only be found through rbp.
constexpr int line_of_read_into_alloca = __LINE__ + 3;
[[gnu::noinline]] void read_into_alloca(Things& things) {
  void* const buffer = alloca(1000 + things.pipe);
  things.passed += static_cast<int>(read(things.pipe, buffer, 1));
}

/// Leaves frame records on the stack, where the next function has its locals.
[[gnu::noinline]] void recurse(Things& things, int depth) {
  if (depth > 0) recurse(things, depth - 1);
  ++things.passed;
}

constexpr int line_of_read_over_old_frames = __LINE__ + 3;
[[gnu::noinline]] void read_over_old_frames(Things& things) {
  std::array<char, 256> never_written;
  things.passed += static_cast<int>(read(things.pipe, never_written.data(), 1));
}

[[gnu::noinline]] void call_through_a_pointer(Things& things) {
  void (*volatile const function)(Things&) = read_over_old_frames;
  recurse(things, 9);
  function(things);
  ++things.passed;
}

/// As libcurl does: beside a descriptor that would only wake it, and with a timeout.
constexpr int line_of_poll = __LINE__ + 3;
void poll_in_turns(Things& things) {
  std::array<pollfd, 2> both{{{things.pipe, POLLIN, 0}, {things.socket, POLLIN, 0}}};
  while (!things.is_over) poll(both.data(), both.size(), 20);
}

constexpr int line_of_select = __LINE__ + 4;
void select_socket(Things& things) {
  fd_set readable{};
  FD_SET(things.socket, &readable);
  things.passed += select(things.socket + 1, &readable, nullptr, nullptr, nullptr);
}

constexpr int line_of_epoll = __LINE__ + 5;
void epoll_socket(Things& things) {
  const int epoll = epoll_create1(EPOLL_CLOEXEC);
  epoll_event event{.events = EPOLLIN, .data = {}};
  epoll_ctl(epoll, EPOLL_CTL_ADD, things.socket, &event);
  epoll_wait(epoll, &event, 1, -1);
  close(epoll);
}

constexpr int line_of_condition = __LINE__ + 3;
void await_condition(Things& things) {
  std::unique_lock lock(things.condition_mutex);
  things.condition.wait(lock, [&] { return things.is_over.load(); });
}

}  // namespace

// Each does something after its wait, since a tail call would leave no frame.
Waits COMPILED_AS() {
  // clang-format off
  return {
      {"sleep", {__LINE__, [](Things& the) { while (!the.is_over) std::this_thread::sleep_for(20ms); }}},
      {"mutex", {__LINE__, [](Things& the) { const std::lock_guard lock(the.mutex); }}},
      {"writer", {__LINE__, [](Things& the) { const std::lock_guard lock(the.shared_mutex); }}},
      {"reader", {__LINE__, [](Things& the) { const std::shared_lock lock(the.shared_mutex); }}},
      {"future", {__LINE__, [](Things& the) { the.future.wait(); ++the.passed; }}},
      {"semaphore", {__LINE__, [](Things& the) { the.semaphore.acquire(); ++the.passed; }}},
      {"file lock", {__LINE__, [](Things& the) { the.passed += flock(the.file, LOCK_EX); }}},
      {"condition", {line_of_condition, await_condition}},
      {"socket", {line_of_inlined_read, [](Things& the) { read_inlined(the); }}},
      {"pipe", {line_of_read_into_alloca, read_into_alloca}},
      {"old frames", {line_of_read_over_old_frames,
                      [](Things& the) { recurse(the, 9); read_over_old_frames(the); ++the.passed; }}},
      {"old frames, by pointer", {line_of_read_over_old_frames, call_through_a_pointer}},
      {"poll", {line_of_poll, poll_in_turns}},
      {"select", {line_of_select, select_socket}},
      {"epoll", {line_of_epoll, epoll_socket}}};
  // clang-format on
}

}  // namespace shop
