#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <string>

/// Stands for a user's code, so it is outside poolwatch's namespace. It is compiled in several ways.
namespace shop {

/// What the waits wait for.
struct Things {
  std::atomic<bool> is_over = false;
  std::atomic<int> passed = 0;
  std::mutex mutex;
  std::shared_mutex shared_mutex;
  std::mutex condition_mutex;
  std::condition_variable condition;
  std::promise<void> promise;
  std::shared_future<void> future = promise.get_future();
  std::counting_semaphore<> semaphore{0};
  int pipe = -1;
  int socket = -1;
  int file = -1;
};

struct Wait {
  int line = 0;
  std::function<void(Things&)> enter;
};

using Waits = std::map<std::string, Wait>;

// One for each way.
Waits optimised();
Waits unoptimised();
Waits with_frame_pointers();
Waits without_lines();

void call_through_libraries(Things& things);

}  // namespace shop
