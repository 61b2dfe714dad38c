#include "poolwatch/thread_pool.hpp"

#include "pool.hpp"
#include "poolwatch/detail/watching.hpp"

namespace poolwatch {

using detail::Access;

namespace {

/// For any call that takes one of the pool's locks, which a forked child may have inherited while they were
/// held.
detail::Pool& unless_forked(const std::unique_ptr<detail::Pool>& pool) {
  pool->scheduler.fork_detector.throw_if_forked_child();
  return *pool;
}

}  // namespace

const std::string& Lane::name() const { return state_->id.name; }

bool Lane::set_max_concurrency(int limit) const {
  if (limit < 0) return false;
  state_->scheduler.fork_detector.throw_if_forked_child();
  state_->slots.max_concurrency.store(limit);
  state_->scheduler.crew.notify_if_work();
  return true;
}

ThreadPool::ThreadPool(Options options) : ThreadPool(*new detail::Pool(std::move(options))) {}

ThreadPool::ThreadPool(detail::Pool& pool)
    : pool_(&pool),
      default_lane_(Access::adopt<Lane>(&pool_->scheduler.lanes[0])),
      link_(std::make_shared<detail::PoolLink>(*this)) {}

ThreadPool::~ThreadPool() {
  if (pool_->scheduler.fork_detector.is_forked_child()) {
    // It is leaked: it has no threads here to wait for, and they may have held its locks.
    static_cast<void>(pool_.release());
    return;
  }
  shutdown();
  link_->disconnect();
}

Lane ThreadPool::lane(std::string_view name, LaneOptions options, std::source_location where) {
  return Access::adopt<Lane>(&unless_forked(pool_).scheduler.lanes.find_or_add(name, options, where));
}

std::optional<Lane> ThreadPool::find_lane(std::string_view name) const {
  detail::LaneState* state = pool_->scheduler.lanes.find(name);
  if (state == nullptr) return std::nullopt;
  return Access::adopt<Lane>(state);
}

bool ThreadPool::set_min_threads(int min) {
  return unless_forked(pool_).scheduler.crew.set_limits(min, std::nullopt);
}
bool ThreadPool::set_max_threads(int max) {
  return unless_forked(pool_).scheduler.crew.set_limits(std::nullopt, max);
}
bool ThreadPool::set_thread_limits(int min, int max) {
  return unless_forked(pool_).scheduler.crew.set_limits(min, max);
}

bool ThreadPool::refresh_processor_count() { return unless_forked(pool_).refresh_processor_count(); }

Stats ThreadPool::stats() const { return unless_forked(pool_).stats(); }

bool ThreadPool::shutdown(std::chrono::steady_clock::time_point deadline) {
  return unless_forked(pool_).shutdown(deadline);
}

std::stop_token ThreadPool::stop_token() const { return pool_->dedicated.stop_token(); }

std::shared_ptr<void> ThreadPool::take_dedicated_place() { return pool_->dedicated.take_place(); }

void ThreadPool::start_dedicated(detail::Item* item, ThreadKind kind) { pool_->dedicated.start(item, kind); }

std::shared_ptr<const detail::PoolLink> detail::Watching::link(const ThreadPool& pool) { return pool.link_; }

std::vector<detail::BlockedWorker> detail::Watching::blocked_workers(const ThreadPool& pool) {
  return unless_forked(pool.pool_).blocked_workers();
}

}  // namespace poolwatch
