#include "sampling/endings.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "text/text.hpp"

namespace poolwatch::sampling {
namespace {

/// Both are in the order of `key`.
template <class Item, class Key>
void prepend_earlier(std::deque<Item>& items, const std::deque<Item>& others, Key Item::*key) {
  const auto end =
      items.empty() ? others.end() : std::ranges::lower_bound(others, items.front().*key, {}, key);
  items.insert(items.begin(), others.begin(), end);
}

}  // namespace

bool Endings::Entry::has_name(std::string_view name) const {
  // Names are compared as valid UTF-8, since that is how a client got them.
  return text::valid_utf8(ending.last.source.name) == text::valid_utf8(name);
}

std::unique_lock<std::mutex> Endings::lock_current() {
  std::unique_lock lock(mutex_);
  entries_.remove_if([now = now_()](const Entry& entry) {
    return now - entry.added >= (entry.ending.is_in_trouble() ? kept_in_trouble_for : kept_for);
  });
  return lock;
}

void Endings::add(Ending ending, Timeline timeline) {
  while (timeline.episodes.size() > most_episodes_each) timeline.episodes.pop_front();
  const auto lock = lock_current();
  ++total_;
  entries_.push_front({std::move(ending), std::move(timeline), now_()});
  if (entries_.size() <= most) return;
  const auto calm = std::ranges::find_if(entries_.rbegin(), entries_.rend(),
                                         [](const Entry& entry) { return !entry.ending.is_in_trouble(); });
  entries_.erase(std::prev(calm == entries_.rend() ? entries_.end() : calm.base()));
}

void Endings::note_successor(std::string_view name) {
  const auto lock = lock_current();
  for (Entry& entry : entries_) entry.ending.is_replaced |= entry.has_name(name);
  entries_.remove_if(
      [](const Entry& entry) { return entry.ending.is_replaced && !entry.ending.is_in_trouble(); });
}

std::vector<Ending> Endings::list() {
  const auto lock = lock_current();
  std::vector<Ending> all;
  std::ranges::transform(entries_, std::back_inserter(all), &Entry::ending);
  return all;
}

std::vector<Ending> Endings::exported() {
  const auto lock = lock_current();
  std::vector<Ending> recent;
  for (const Entry& entry : entries_) {
    if (entry.ending.is_in_trouble() && now_() - entry.added < exported_for) recent.push_back(entry.ending);
  }
  return recent;
}

std::uint64_t Endings::total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

std::optional<std::pair<SourceInfo, Timeline>> Endings::find(std::string_view name) {
  const auto lock = lock_current();
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.has_name(name); });
  if (found == entries_.end()) return std::nullopt;
  return std::pair(found->ending.last.source, found->timeline);
}

Timeline Endings::extended(std::string_view name, Timeline timeline) {
  const auto lock = lock_current();
  for (const Entry& entry : entries_) {
    if (!entry.has_name(name)) continue;
    prepend_earlier(timeline.history, entry.timeline.history, &Point::time);
    prepend_earlier(timeline.episodes, entry.timeline.episodes, &Episode::id);
    prepend_earlier(timeline.changes, entry.timeline.changes, &Change::time);
  }
  return timeline;
}

std::uint64_t Endings::last_episode_id(std::string_view name) {
  const auto lock = lock_current();
  std::uint64_t last = 0;
  for (const Entry& entry : entries_) {
    if (entry.has_name(name) && !entry.timeline.episodes.empty())
      last = std::max(last, entry.timeline.episodes.back().id);
  }
  return last;
}

}  // namespace poolwatch::sampling
