#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "poolwatch/task.hpp"

/// What an ActionBlock<T> hands to the part of it that does not depend on T.
namespace poolwatch::detail {

class BlockRunner;

class BlockMessage {
 public:
  BlockMessage() = default;
  BlockMessage(const BlockMessage&) = delete;
  BlockMessage& operator=(const BlockMessage&) = delete;
  virtual ~BlockMessage() = default;

  // Messages come and go as fast as work items, so they share their free lists.
  static void* operator new(std::size_t size) { return Item::operator new(size); }
  static void operator delete(void* block, std::size_t size) noexcept { Item::operator delete(block, size); }
  static void* operator new(std::size_t size, std::align_val_t alignment) {
    return ::operator new(size, alignment);
  }
  static void operator delete(void* block, std::align_val_t alignment) noexcept {
    ::operator delete(block, alignment);
  }
};

using MessagePtr = std::unique_ptr<BlockMessage>;

struct ReleaseTask {
  void operator()(TaskCore* task) const noexcept { task->release(); }
};

/// A reference to a task of any result type.
using AnyTask = std::unique_ptr<TaskCore, ReleaseTask>;

template <class Result>
AnyTask erase_result(const Task<Result>& task) {
  TaskCore& core = Access::state(task);
  core.retain();
  return AnyTask(&core);
}

template <class Result>
concept is_task = requires(const Result& result) { erase_result(result); };

class BlockAction {
 public:
  virtual ~BlockAction() = default;

  /// Null if the action has ended already; otherwise the task that ends it.
  virtual AnyTask start(BlockMessage& message, BlockRunner& runner) = 0;
};

/// For the action that `runner` has in progress, from any thread.
void add_descendant(BlockRunner& runner, MessagePtr message);

}  // namespace poolwatch::detail
