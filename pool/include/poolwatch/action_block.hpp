#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>

#include "poolwatch/detail/block_parts.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch {

struct BlockOptions {
  std::string name = "default";
  /// How many messages may be in progress at once. One whose action awaits counts, but holds no thread.
  int max_parallelism = 1;
  /// Outside senders are held back while this many messages are queued or in progress. 0: no limit.
  int capacity = 0;
  /// Whether an action's exception faults the block, or only fails its own message.
  bool stop_on_error = true;
  /// A stop request cancels the block.
  std::stop_token stop_token{};
};

/// A reading of one block. Counts are exact while it stands still, and totals never fall.
struct BlockStats {
  std::string name{};
  int max_parallelism = 0;
  int capacity = 0;

  std::int64_t queued = 0;  ///< Descendants included.
  int running = 0;
  int waiting_senders = 0;

  // Every accepted message ends in one of these three.
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  std::uint64_t discarded = 0;

  std::uint64_t refused = 0;
};

/// `accepted`, or why not.
enum class SendResult { accepted, full, completed, faulted, cancelled, pool_stopped };

/// The error in a cancelled block's completion.
class BlockCancelled : public std::runtime_error {
 public:
  BlockCancelled() : std::runtime_error("poolwatch: the action block was cancelled") {}
};

namespace detail {

class Block;

/// The members of ActionBlock<T> that do not depend on T.
class UntypedBlock {
 public:
  UntypedBlock(const UntypedBlock&) = delete;
  UntypedBlock& operator=(const UntypedBlock&) = delete;

  /// Refuses outside senders from now on, waiting ones included. Accepted messages and all their descendants
  /// still run.
  void complete();
  /// complete(), and what has not started is discarded. Actions in progress are not interrupted.
  void cancel();
  /// The same, with this error as the reason.
  void fault(std::exception_ptr error);

  /// Ends once the block is closed and its last message is gone: with the first error if there was one,
  /// otherwise with BlockCancelled if it was cancelled.
  Task<> completion() const;

  BlockStats stats() const;

 protected:
  UntypedBlock(Lane lane, std::unique_ptr<BlockAction> action, BlockOptions options,
               std::source_location where);
  ~UntypedBlock();

  /// The lane that the calling worker runs in; on other threads, the default lane.
  static Lane callers_lane(const ThreadPool& pool);

  SendResult post(const std::function<MessagePtr()>& make_message);
  Task<SendResult> send(MessagePtr message);

 private:
  std::unique_ptr<Block> block_;
};

}  // namespace detail

template <class T>
class ActionBlock;

/// Lets an action add messages to its own block, from any thread, until that action has ended: across awaits,
/// if it is asynchronous.
template <class T>
class Descendants {
 public:
  Descendants(const Descendants&) = delete;
  Descendants& operator=(const Descendants&) = delete;

  /// Never waits and is never refused, though the block be full or completed. Descendants have no order.
  void add(T message) const {
    detail::add_descendant(*runner_, std::make_unique<typename ActionBlock<T>::Message>(std::move(message)));
  }

 private:
  friend ActionBlock<T>;
  Descendants() = default;

  detail::BlockRunner* runner_ = nullptr;
};

/// A queue whose messages an action handles on a pool, a limited number at once. Any thread may call any
/// member. The destructor calls complete() and waits, so it must not run in the block's own action.
///
/// The action takes `(T)` or `(T, Descendants<T>&)`. If it returns a Task, the message lives, and keeps its
/// place, until that task ends. The constructors throw std::invalid_argument for a parallelism below 1 or a
/// negative capacity.
template <class T>
class ActionBlock : public detail::UntypedBlock {
 public:
  /// Runs in the lane, and behind its limit unless it is the lane's own work that makes the block.
  template <class Action>
  ActionBlock(Lane lane, Action action, BlockOptions options = {},
              std::source_location where = std::source_location::current())
      : UntypedBlock(lane, erase(std::move(action), std::identity()), std::move(options), where) {}

  /// Made on a worker, it runs in that worker's lane; otherwise in the default lane.
  template <class Action>
  ActionBlock(ThreadPool& pool, Action action, BlockOptions options = {},
              std::source_location where = std::source_location::current())
      : ActionBlock(callers_lane(pool), std::move(action), std::move(options), where) {}

  /// With an Executor of <poolwatch/asio.hpp>, for an action that returns an asio::awaitable.
  template <class Executor, class Action>
    requires requires(const Executor& executor) { executor.lane(); }
  ActionBlock(const Executor& executor, Action action, BlockOptions options = {},
              std::source_location where = std::source_location::current())
      : UntypedBlock(executor.lane(),
                     erase(std::move(action),
                           [executor](auto coroutine) { return executor.run(std::move(coroutine)); }),
                     std::move(options), where) {}

  /// Never waits. Messages start in the order of their acceptance. One that is refused is not moved from.
  [[nodiscard]] SendResult post(T&& message) {
    return UntypedBlock::post([&] { return std::make_unique<Message>(std::move(message)); });
  }
  [[nodiscard]] SendResult post(const T& message) { return post(T(message)); }

  /// Where post() would say `full`, the task ends when the message has had its turn at the free room, or the
  /// block has closed.
  [[nodiscard]] Task<SendResult> send(T message) {
    return UntypedBlock::send(std::make_unique<Message>(std::move(message)));
  }

 private:
  friend Descendants<T>;

  struct Message final : detail::BlockMessage {
    explicit Message(T&& from) : value(std::move(from)) {}

    T value;
    Descendants<T> descendants;
  };

  /// `Launch` turns what an asynchronous action returns into a Task.
  template <class Action, class Launch>
  class TypedAction final : public detail::BlockAction {
   public:
    TypedAction(Action action, Launch launch) : action_(std::move(action)), launch_(std::move(launch)) {}

    detail::AnyTask start(detail::BlockMessage& untyped, detail::BlockRunner& runner) override {
      auto& message = static_cast<Message&>(untyped);
      message.descendants.runner_ = &runner;
      using Result = decltype(call(message));
      if constexpr (detail::is_task<Result>) {
        return detail::erase_result(call(message));
      } else if constexpr (detail::is_coroutine<Result>) {
        static_assert(!std::is_same_v<Launch, std::identity>,
                      "An action that is a coroutine needs somewhere to run. Make the ActionBlock with a "
                      "poolwatch::Executor from <poolwatch/asio.hpp>.");
        return detail::erase_result(launch_(call(message)));
      } else {
        call(message);
        return nullptr;
      }
    }

   private:
    auto call(Message& message) {
      if constexpr (std::is_invocable_v<Action&, T, Descendants<T>&>) {
        return std::invoke(action_, std::move(message.value), message.descendants);
      } else {
        static_assert(std::is_invocable_v<Action&, T>, "An action takes (T) or (T, Descendants<T>&).");
        return std::invoke(action_, std::move(message.value));
      }
    }

    Action action_;
    Launch launch_;
  };

  template <class Action, class Launch>
  static std::unique_ptr<detail::BlockAction> erase(Action action, Launch launch) {
    detail::require_callable(action);
    return std::make_unique<TypedAction<Action, Launch>>(std::move(action), std::move(launch));
  }
};

}  // namespace poolwatch
