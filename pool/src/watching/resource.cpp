#include "poolwatch/resource.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "poolwatch/detail/resource_state.hpp"
#include "watching/calling_thread.hpp"

namespace poolwatch {
namespace {

using detail::ResourceState;

struct ResourceRegistry {
  std::mutex mutex;
  std::vector<std::shared_ptr<const ResourceState>> all;
};

/// Never destroyed, since a static admin port may sample while the process exits.
ResourceRegistry& resource_registry() {
  static auto& registry = *new ResourceRegistry;
  return registry;
}

bool has_last_claim(const std::map<detail::TicketId, ResourceState::Claim>& claims, pid_t thread,
                    const detail::CurrentItem& item) {
  const auto of_later_threads = claims.lower_bound({thread + 1, 0});
  if (of_later_threads == claims.begin()) return false;
  const ResourceState::Claim& last = std::prev(of_later_threads)->second;
  return last.thread == thread && last.item == item;
}

}  // namespace

Resource::Resource(ResourceOptions options) {
  if (options.name.empty()) throw std::invalid_argument("poolwatch: a resource needs a name");
  if (options.capacity < 0) throw std::invalid_argument("poolwatch: a resource's capacity is negative");
  if (options.kind == ResourceKind::lock) {
    if (options.capacity > 1) throw std::invalid_argument("poolwatch: a lock's capacity is 1");
    options.capacity = 1;
  }
  state_ = std::make_shared<ResourceState>(std::move(options));
  const std::lock_guard lock(resource_registry().mutex);
  resource_registry().all.push_back(state_);
}

Resource::~Resource() {
  const std::lock_guard lock(resource_registry().mutex);
  std::erase(resource_registry().all, state_);
}

Resource::Ticket Resource::request(std::source_location where) const {
  auto [thread, item] = detail::calling_thread();
  Ticket ticket;
  ticket.id_ = state_->request({thread, std::move(item), where, ResourceState::Clock::now()});
  ticket.resource_ = state_;
  return ticket;
}

Resource::Ticket& Resource::Ticket::operator=(Ticket other) noexcept {
  std::swap(resource_, other.resource_);
  std::swap(id_, other.id_);
  return *this;
}

Resource::Ticket::~Ticket() {
  if (resource_) resource_->release(id_);
}

void Resource::Ticket::acquired() noexcept {
  if (resource_) resource_->acquire(id_);
}

namespace detail {

std::vector<std::shared_ptr<const ResourceState>> ResourceState::shown_with(PoolId pool) {
  std::vector<std::shared_ptr<const ResourceState>> shown;
  const std::lock_guard lock(resource_registry().mutex);
  std::ranges::copy_if(resource_registry().all, std::back_inserter(shown),
                       [pool](const auto& resource) { return resource->is_shown_with(pool); });
  return shown;
}

bool ResourceState::is_shown_with(PoolId pool) const {
  const std::lock_guard lock(mutex_);
  return users_.empty() || users_.contains(pool);
}

TicketId ResourceState::request(Claim claim) {
  const std::lock_guard lock(mutex_);
  if (claim.item.pool != nullptr) users_.insert(claim.item.pool);
  const TicketId ticket{claim.thread, ++requested_};
  waiting_.emplace(ticket, std::move(claim));
  return ticket;
}

void ResourceState::acquire(TicketId ticket) {
  const auto now = Clock::now();
  const std::lock_guard lock(mutex_);
  auto claim = waiting_.extract(ticket);
  if (claim.empty()) return;
  wait_time_ += now - std::exchange(claim.mapped().since, now);
  held_.insert(std::move(claim));
  ++acquired_;
  last_change_ = now;
}

void ResourceState::release(TicketId ticket) {
  const auto now = Clock::now();
  const std::lock_guard lock(mutex_);
  if (held_.erase(ticket) > 0) {
    last_change_ = now;
  } else {
    wait_time_ += now - waiting_.extract(ticket).mapped().since;
  }
}

ResourceState::Reading ResourceState::read() const {
  const std::lock_guard lock(mutex_);
  Reading reading{.waiters = static_cast<int>(waiting_.size()),
                  .last_change = last_change_,
                  .acquired = acquired_,
                  .wait_time = wait_time_};
  reading.holders.reserve(held_.size());
  for (const auto& [ticket, claim] : held_) reading.holders.push_back(claim);
  return reading;
}

bool ResourceState::is_awaited_by(pid_t thread, const CurrentItem& item) const {
  const std::lock_guard lock(mutex_);
  return has_last_claim(waiting_, thread, item);
}

bool ResourceState::is_held_by(pid_t thread, const CurrentItem& item) const {
  const std::lock_guard lock(mutex_);
  return has_last_claim(held_, thread, item);
}

}  // namespace detail
}  // namespace poolwatch
