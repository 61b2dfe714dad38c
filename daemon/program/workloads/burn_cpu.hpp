#pragma once

#include <chrono>
#include <stop_token>

namespace poolwatch::program {

/// Uses that much of this thread's CPU time, so that more threads than cores cannot finish it sooner.
void burn_cpu(std::chrono::nanoseconds amount, const std::stop_token& stop);

}  // namespace poolwatch::program
