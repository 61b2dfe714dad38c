#include "judging/stays.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::dotnet::check {
namespace {

using namespace std::chrono_literals;

/// The sampler goes round every 1.2 ms. In a longer gap the runtime or the sampler itself was held up.
constexpr Duration longest_round = 3ms;

/// A stay that only samples show is taken to reach halfway to the samples before and after it.
Duration half_of(Duration gap) { return std::min<Duration>(gap / 2, shortest_stay); }

bool has_stack(const trace::Event& event) { return event.stack && !event.stack->addresses.empty(); }

bool is_same(const SharedStack& one, const SharedStack& other) {
  return one && other && one->hash == other->hash;
}

Duration delay_in(const std::shared_ptr<const trace::DelaysRead>& delays, trace::ThreadId thread) {
  if (!delays) return {};
  const auto found = delays->total.find(thread);
  return found == delays->total.end() ? Duration() : found->second;
}

}  // namespace

void StayTracker::add(const trace::Event& event) {
  if (const auto* sample = event.as<trace::Sampled>()) {
    if (has_stack(event)) on_sample(event, *sample);
  } else if (const auto* lock = event.as<trace::LockWaitBegan>()) {
    on_wait_began(event, Witness::lock_event, lock->wait.owner);
  } else if (event.as<trace::LockWaitEnded>() != nullptr) {
    on_wait_ended(event, Witness::lock_event);
  } else if (event.as<trace::WaitBegan>() != nullptr) {
    on_wait_began(event, Witness::wait_event, 0);
  } else if (event.as<trace::WaitEnded>() != nullptr) {
    on_wait_ended(event, Witness::wait_event);
  } else if (event.as<trace::CompilationBegan>() != nullptr) {
    Thread& thread = thread_of(event);
    // It has left its last stack, though no sample may have shown that yet.
    if (thread.open && thread.open->stay.witness == Witness::sampler)
      close(thread, thread.open->last_seen + half_of(event.time - thread.open->last_seen));
    thread.is_compiling = true;
    ++thread.compilations;
  } else if (event.as<trace::CompilationEnded>() != nullptr) {
    Thread& thread = thread_of(event);
    const bool has_compiled = std::exchange(thread.is_compiling, false);
    if (has_compiled && thread.open && thread.open->stay.witness == Witness::sampler) thread.open.reset();
  } else if (const auto* request = event.as<trace::RequestBegan>()) {
    thread_of(event).request_path = request->path;
  } else if (const auto* delays = event.as<trace::DelaysRead>()) {
    on_delays(*delays);
  }
}

StayTracker::Thread& StayTracker::thread_of(const trace::Event& event) {
  const auto [entry, is_new] = threads_.try_emplace(event.thread);
  Thread& thread = entry->second;
  if (is_new) {
    thread.sampled_at = event.time;
    thread.delays_when_sampled = delays_;
  }
  if (has_stack(event) && !event.stack->is_cut()) thread.whole_stack = event.stack;
  return thread;
}

void StayTracker::on_sample(const trace::Event& event, const trace::Sampled& sample) {
  // A wait that ends in an exception sends no end. A thread that does wait moves only on its way in and out.
  constexpr int most_moves = 16;
  Thread& thread = thread_of(event);
  const Duration half_gap = half_of(event.time - thread.sampled_at);
  const bool has_moved = !is_same(thread.sampled, event.stack);
  if (has_moved) thread.is_leaving_wait = false;
  // The same holds for a compilation that fails.
  if (has_moved && sample.is_in_managed_code) thread.is_compiling = false;

  if (thread.open && has_moved &&
      (thread.open->stay.witness == Witness::sampler || ++thread.open->moves > most_moves)) {
    close(thread, thread.open->last_seen + half_of(event.time - thread.open->last_seen));
  }
  if (!thread.open && !thread.is_leaving_wait && !sample.is_in_managed_code) {
    thread.open = {.stay = {.stack = event.stack,
                            .whole_stack = thread.whole_stack,
                            .request_path = thread.request_path},
                   .thread = event.thread,
                   .began = event.time - half_gap,
                   .last_seen = event.time - half_gap,
                   .delays_before = thread.delays_when_sampled};
  }
  if (thread.open) extend(*thread.open, event.time);
  thread.sampled = event.stack;
  thread.sampled_at = event.time;
  thread.delays_when_sampled = delays_;
  forget_ended_threads(event.time);
}

void StayTracker::on_wait_began(const trace::Event& event, Witness witness, trace::ThreadId holder) {
  if (!has_stack(event)) return;
  Thread& thread = thread_of(event);
  if (thread.open) {
    const Stay& stay = thread.open->stay;
    // A wait for a lock may be made of waits for an event, and a wait for an event takes a lock.
    if (stay.witness != Witness::sampler && stay.witness != witness) return;
    // Samples may show a wait just before its event. But Monitor.Wait takes its lock again as it ends.
    const bool may_be_waking =
        witness == Witness::lock_event && event.time - thread.open->began >= shortest_stay;
    if (stay.witness == Witness::sampler && is_same(stay.stack, event.stack) && !may_be_waking)
      thread.open.reset();
  }
  if (thread.open) close(thread, std::min(event.time, thread.open->last_seen + longest_round));
  thread.open = {.stay = {.stack = event.stack,
                          .whole_stack = thread.whole_stack,
                          .request_path = thread.request_path,
                          .witness = witness},
                 .thread = event.thread,
                 .began = event.time,
                 .last_seen = event.time,
                 .delays_before = delays_,
                 .holder = holder};
  if (const auto found = threads_.find(holder); found != threads_.end())
    thread.open->holder_compilations = found->second.compilations;
}

void StayTracker::on_wait_ended(const trace::Event& event, Witness witness) {
  Thread& thread = thread_of(event);
  if (!thread.open || thread.open->stay.witness != witness) return;
  thread.is_leaving_wait = thread.sampled_at >= thread.open->began;
  close(thread, event.time);
}

void StayTracker::extend(OpenStay& open, trace::Instant time) const {
  open.stretch += std::min(time - open.last_seen, longest_round);
  open.last_seen = time;
  if (const auto found = threads_.find(open.holder); found != threads_.end()) {
    const Thread& holder = found->second;
    if (holder.is_compiling || holder.compilations != open.holder_compilations) open.stretch = {};
    open.holder_compilations = holder.compilations;
    const Duration behind =
        holder.open ? holder.open->last_seen - std::max(holder.open->began, open.began) : Duration();
    if (behind > open.behind_holder) {
      open.behind_holder = behind;
      open.stay.holder_stack = holder.open->stay.stack;
    }
  }
  open.longest_stretch = std::max(open.longest_stretch, open.stretch);
}

void StayTracker::close(Thread& thread, trace::Instant time) {
  // Without readings of delays, as from a kernel that keeps none, stays must not pile up.
  constexpr std::size_t most_ended = 10'000;
  OpenStay open = *std::move(thread.open);
  thread.open.reset();
  extend(open, time);
  open.stay.length = time - open.began;
  if (!open.stay.stack->is_cut()) open.stay.whole_stack.reset();
  if (open.stay.length < shortest_stay) {
    if (open.stay.witness == Witness::wait_event) judge(open);
  } else if (!delays_ || ended_.size() >= most_ended) {
    judge(open);
  } else {
    ended_.push_back(std::move(open));
  }
}

void StayTracker::on_delays(const trace::DelaysRead& delays) {
  delays_ = std::make_shared<const trace::DelaysRead>(delays);
  std::erase_if(ended_, [&](OpenStay& ended) {
    if (ended.last_seen > delays.began) return false;
    judge(ended);
    return true;
  });
}

void StayTracker::judge(OpenStay& ended) const {
  // The readings enclose the stay, so these are upper bounds.
  const auto delay_of = [&](trace::ThreadId thread) {
    return std::max(delay_in(delays_, thread) - delay_in(ended.delays_before, thread), Duration());
  };
  Stay& stay = ended.stay;
  const Duration own_delay = delay_of(ended.thread);
  if (ended.behind_holder - own_delay < shortest_sleep) stay.holder_stack.reset();
  if (stay.length >= shortest_stay) stay.proof = Proof::lasted;
  if (std::min(ended.longest_stretch, stay.length - own_delay) >= shortest_sleep) {
    Duration all_delays{};
    for (const auto& [id, thread] : threads_) {
      if (thread.sampled) all_delays += delay_of(id);
    }
    stay.proof = stay.length - all_delays >= shortest_sleep ? Proof::unhindered : Proof::asleep;
  }
  on_stay_(stay);
}

void StayTracker::forget_ended_threads(trace::Instant time) {
  constexpr Duration between_sweeps = 1s;
  if (time - swept_at_ < between_sweeps) return;
  // Each round samples every thread, so one that was not seen since the last sweep has ended.
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    Thread& thread = entry->second;
    if (thread.sampled_at + between_sweeps >= swept_at_) {
      ++entry;
      continue;
    }
    if (thread.open) close(thread, thread.open->last_seen);
    entry = threads_.erase(entry);
  }
  swept_at_ = time;
}

void StayTracker::finish() {
  for (auto& [id, thread] : threads_) {
    if (thread.open) close(thread, thread.open->last_seen);
  }
  for (OpenStay& ended : ended_) judge(ended);
  ended_.clear();
}

std::vector<SharedStack> StayTracker::stacks_in_use() const {
  std::vector<SharedStack> stacks;
  const auto add = [&](const OpenStay& open) {
    if (open.last_seen - open.began < shortest_stay) return;
    stacks.insert(stacks.end(), {open.stay.stack, open.stay.whole_stack, open.stay.holder_stack});
  };
  for (const auto& [id, thread] : threads_) {
    if (thread.open) add(*thread.open);
  }
  std::ranges::for_each(ended_, add);
  std::erase(stacks, nullptr);
  return stacks;
}

}  // namespace poolwatch::dotnet::check
