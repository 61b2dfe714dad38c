#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <source_location>
#include <type_traits>
#include <utility>

namespace poolwatch::detail {

/// One unit of work. Queues hold pointers to these. The pool calls either run() or discard(), once, and
/// never touches the item afterwards.
class Item {
 public:
  Item(const Item&) = delete;
  Item& operator=(const Item&) = delete;

  /// An exception that escapes goes to `Options::on_exception`.
  virtual void run() = 0;
  /// Called instead of run() when the item was refused, or was popped after someone else had claimed it.
  virtual void discard() noexcept = 0;

  /// For a job or a task: decides between the worker that takes it and whoever wants it back.
  bool claim() { return !claimed.exchange(true); }

  // Small items come from per-thread free lists.
  static void* operator new(std::size_t size);  // NOLINT(misc-new-delete-overloads): the sized delete matches
  static void operator delete(void* block, std::size_t size) noexcept;
  static void* operator new(std::size_t size, std::align_val_t alignment) {
    return ::operator new(size, alignment);
  }
  static void operator delete(void* block, std::align_val_t alignment) noexcept {
    ::operator delete(block, alignment);
  }

  // For the scheduler's use.
  std::source_location origin;
  std::chrono::steady_clock::time_point since{};  ///< When it was queued, then started; zero if not timed.
  std::uint16_t lane = 0;
  bool is_new_work = false;  ///< Subject to its lane's limit, unlike a child or a continuation.
  bool is_job = false;
  bool may_run_inline = false;  ///< A task in a deque, which its owner may claim.
  bool holds_slot = false;
  std::atomic<bool> claimed = false;

 protected:
  explicit Item(std::source_location where = {}) : origin(where) {}
  virtual ~Item() = default;
};

template <class Function>
class FunctionItem final : public Item {
 public:
  template <class From>
  FunctionItem(From&& function, std::source_location where)
      : Item(where), function_(std::forward<From>(function)) {}

  void run() override {
    const std::unique_ptr<FunctionItem> self(this);
    std::move(function_)();
  }
  void discard() noexcept override { delete this; }

 private:
  Function function_;
};

[[noreturn]] void throw_empty_callable();

/// Refuses a null function pointer or an empty std::function at the call that submits it.
template <class Function>
void require_callable(const Function& function) {
  if constexpr (std::is_pointer_v<Function> || requires { function.operator bool(); }) {
    if (!function) throw_empty_callable();
  }
}

template <class Function>
Item* make_item(Function&& function, std::source_location where = {}) {
  require_callable(function);
  return new FunctionItem<std::decay_t<Function>>(std::forward<Function>(function), where);
}

}  // namespace poolwatch::detail
