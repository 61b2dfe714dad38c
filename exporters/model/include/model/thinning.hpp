#pragma once

#include <chrono>
#include <cstddef>
#include <deque>

#include "model/point.hpp"

/// Fewer points for a longer time, with no peak lost.
namespace poolwatch {
inline namespace model {

/// About as many as a chart has pixels.
inline constexpr std::size_t most_points = 1000;

/// The shortest round step at which so long a time takes no more than `most_points`.
std::chrono::seconds step_for(Duration span);

/// The start of the step that holds the time. Steps count from the epoch.
Time step_start(Time time, std::chrono::seconds step);

/// One point at the start of each step that has any, oldest first. Each of its figures is the highest in that
/// step, and its verdict the worst. The exception is `running`, which makes the blocked up to the most
/// workers that were active at once. So a point may be given twice, and thinned points may be thinned again.
std::deque<Point> thinned(const std::deque<Point>& points, std::chrono::seconds step);

}  // namespace model
}  // namespace poolwatch
