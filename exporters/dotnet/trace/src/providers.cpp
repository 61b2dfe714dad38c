#include "trace/providers.hpp"

#include <fmt/format.h>

#include <random>

#include "meter_events.hpp"
#include "origin.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// The runtime parses it in the culture of its process, where "0.5" may be 5. An exponent is the same in all.
std::string seconds_in_any_culture(Duration interval) {
  const auto ms = std::chrono::floor<std::chrono::milliseconds>(interval).count();
  return ms % 1000 == 0 ? std::to_string(ms / 1000) : fmt::format("{}E-3", ms);
}

}  // namespace

Provider runtime_events(std::uint64_t keywords, Level level) {
  return {name_of(Origin::runtime), keywords, "", level};
}
Provider sampler() { return {name_of(Origin::sampler)}; }
Provider request_starts() { return {name_of(Origin::hosting)}; }
Provider relief_reports(std::string arguments) {
  // With no keywords, the runtime silently drops an event that is written from an array of objects.
  return {name_of(Origin::relief), ~std::uint64_t{0}, std::move(arguments)};
}
Provider no_events() { return {"Poolwatch-Nothing"}; }

Provider event_counters(std::optional<Duration> interval) {
  return {name_of(Origin::counters), 0,
          interval ? "EventCounterIntervalSec=" + seconds_in_any_culture(*interval) : ""};
}

Provider meters(const MeterChoice& choice) {
  constexpr std::uint64_t time_series_keyword = 2;
  // The runtime counts readers by their ids. One that came twice would, on leaving, stop another tool's
  // ticks.
  std::random_device random;
  std::string arguments = fmt::format("SessionId=SHARED;ClientId=poolwatch-{:08x}{:08x}", random(), random());
  if (const auto& settings = choice.settings) {
    arguments += fmt::format(";RefreshInterval={};MaxTimeSeries=1000;MaxHistograms={}",
                             seconds_in_any_culture(settings->interval), settings->most_histograms);
  }
  if (choice.has_pool || choice.has_requests)
    arguments += ";Metrics=" + instrument_list(choice.has_pool, choice.has_requests);
  return {name_of(Origin::meters), time_series_keyword, std::move(arguments)};
}

}  // namespace poolwatch::dotnet::trace
