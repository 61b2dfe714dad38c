#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "native/probe_source.hpp"
#include "poolwatch/probe.hpp"
#include "support/waiting.hpp"
#include "users_code/waits.hpp"

namespace poolwatch::native {

/// Things that keep every wait waiting, until the scene ends.
class Scene {
 public:
  Scene() {
    things.mutex.lock();
    things.shared_mutex.lock();
    EXPECT_EQ(pipe(pipe_.data()), 0);
    things.pipe = pipe_[0];
    locked_file_ = mkstemp(path.data());
    flock(locked_file_, LOCK_EX);
    things.file = open(path.c_str(), O_RDONLY);
    connect_to_self();
  }

  ~Scene() {
    things.is_over = true;
    things.mutex.unlock();
    things.shared_mutex.unlock();
    things.promise.set_value();
    things.semaphore.release(static_cast<int>(threads_.size()));
    std::unique_lock(things.condition_mutex).unlock();
    things.condition.notify_all();
    for (const int other_end : {pipe_[1], locked_file_, far_end, listener_}) close(other_end);
    threads_.clear();
    for (const int descriptor : {things.pipe, things.file, things.socket}) close(descriptor);
    unlink(path.c_str());
  }

  void run(const std::function<void()>& job) { threads_.emplace_back(probe.wrap(job)); }
  void run_outside_pool(const std::function<void()>& job) { threads_.emplace_back(job); }
  void enter(const shop::Wait& wait) {
    run([this, wait] { wait.enter(things); });
  }

  /// The first capture that meets the condition, or the last of many.
  template <class Condition>
  Stacks capture_when(Condition condition) {
    Stacks stacks;
    EXPECT_TRUE(testing::eventually([&] {
      stacks = source->capture_stacks().value();
      return !stacks.groups.empty() && condition(stacks);
    }));
    return stacks;
  }

  /// The largest group, once it has so many in a wait of this kind.
  StackGroup group_of(int count, WaitKind kind) {
    const auto is_settled = [&](const Stacks& stacks) {
      const StackGroup& group = stacks.groups.front();
      return group.count == count && group.waits_for && group.waits_for->kind == kind;
    };
    return capture_when(is_settled).groups.at(0);
  }

  shop::Things things;
  std::string path = std::filesystem::canonical(::testing::TempDir()) / "poolwatch-XXXXXX";
  std::string peer;
  int far_end = -1;
  Probe probe;
  std::shared_ptr<Source> source = make_probe_source(probe);

 private:
  void connect_to_self() {
    sockaddr_in address{
        .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    auto* const plain = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    things.socket = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT_TRUE(bind(listener_, plain, size) == 0 && listen(listener_, 1) == 0 &&
                getsockname(listener_, plain, &size) == 0 && connect(things.socket, plain, size) == 0);
    far_end = accept(listener_, nullptr, nullptr);
    peer = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  }

  std::array<int, 2> pipe_{};
  int locked_file_ = -1;
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::vector<std::jthread> threads_;
};

}  // namespace poolwatch::native
