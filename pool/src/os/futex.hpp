#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace poolwatch::os {

using Futex = std::atomic<std::uint32_t>;
using Deadline = std::optional<std::chrono::steady_clock::time_point>;

/// None if the timeout is too long for the clock.
Deadline deadline_after(std::chrono::nanoseconds timeout);

/// Sleeps until the word differs from `value`. False if the deadline came first.
bool wait_while(const Futex& word, std::uint32_t value, Deadline deadline);

/// Call after changing the word.
void wake_all(const Futex& word);

}  // namespace poolwatch::os
