#pragma once

#include <chrono>

#include "config/service.hpp"

/// What a step leaves to chance. Any thread may call these.
namespace poolwatch::program {

bool draw_chance(double chance);
std::chrono::nanoseconds draw_time(const config::StepTime& time);

}  // namespace poolwatch::program
