#include "step_time.hpp"

#include <fmt/format.h>

#include <cmath>

#include "kinds.hpp"

namespace poolwatch::config {
namespace {

constexpr TimeSpan step_duration{std::chrono::seconds(0), StepTime::longest};

/// 99% of a normal distribution lies below this many standard deviations.
constexpr double deviations_to_p99 = 2.3263478740408408;

StepTime read_distribution(const Table& table) {
  table.allow_only({"median", "p99"});
  const StepTime time{.median = step_duration.read(table.require("median", step_duration.expected())),
                      .p99 = step_duration.read(table.require("p99", step_duration.expected()))};
  if (time.p99 < time.median) {
    table.fail(fmt::format("a p99 of {} cannot be below the median of {}", TimeSpan::write(time.p99),
                           TimeSpan::write(time.median)));
  }
  if (time.median.count() == 0 && !time.is_fixed()) {
    table.fail("the median must be above 0; for a step that most requests skip, use chance");
  }
  return time;
}

}  // namespace

double StepTime::sigma() const {
  if (is_fixed()) return 0;
  return std::log(std::chrono::duration<double>(p99) / median) / deviations_to_p99;
}

StepTime read_step_time(const Table& table, std::string_view key) {
  const Input input = table.require(key, step_duration.expected());
  return input.is_table() ? read_distribution(table.table(key)) : StepTime{step_duration.read(input)};
}

std::string write_step_time(const StepTime& time) {
  if (time.is_fixed()) return TimeSpan::write(time.median);
  return fmt::format("{{ median = {}, p99 = {} }}", TimeSpan::write(time.median), TimeSpan::write(time.p99));
}

}  // namespace poolwatch::config
