#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace poolwatch::detail {

using Clock = std::chrono::steady_clock;

inline constexpr std::size_t cache_line = 64;

/// A total that one thread adds to and any thread reads.
class OwnedCounter {
 public:
  // Relaxed: there is one writer, and readers infer nothing else from the value.
  void add_one() { value_.store(read() + 1, std::memory_order_relaxed); }
  std::uint64_t read() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
};

/// Owns objects that are never moved or removed, so that any thread may iterate over them with no lock.
template <class T>
class AppendOnlyList {
 public:
  explicit AppendOnlyList(std::size_t capacity) : members_(std::make_unique_for_overwrite<T*[]>(capacity)) {}
  ~AppendOnlyList() {
    for (T* member : all()) delete member;
  }

  /// One thread at a time, and within the capacity.
  T& add(std::unique_ptr<T> member) {
    T& added = *member;
    members_[size()] = member.release();
    size_.fetch_add(1);
    return added;
  }

  std::size_t size() const { return size_.load(); }
  T& operator[](std::size_t index) const { return *members_[index]; }
  std::span<T* const> all() const { return {members_.get(), size()}; }

 private:
  std::unique_ptr<T*[]> members_;
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace poolwatch::detail
