#include "survey.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "text/duration.hpp"

namespace poolwatch::dotnet::files {

using namespace std::chrono_literals;

void Survey::add(trace::Event event) {
  using namespace trace;
  if (const auto* first = event.as<TraceBegan>()) {
    began = *first;
    start = end = event.time;
  }
  if (const auto* named = event.as<ProgramNamed>()) program = named->name;
  has_samples |= event.as<Sampled>() != nullptr;
  has_waits |= event.as<WaitBegan>() != nullptr;
  constexpr std::size_t enough_readings = 1000;
  const auto* read = event.as<CounterRead>();
  if (read != nullptr && read->counter == Counter::queued && first_readings.size() < enough_readings)
    first_readings.push_back(event.time);
  has_lost_events |= event.as<EventsLost>() != nullptr;
  if (event.as<Method>() != nullptr || event.as<Module>() != nullptr || event.as<IlMap>() != nullptr ||
      event.as<RundownEnded>() != nullptr) {
    has_all_names |= event.as<RundownEnded>() != nullptr;
    ends_in_names = true;
    code.add(std::move(event));
  } else if (event.as<OrderMark>() == nullptr && event.as<ProgramNamed>() == nullptr) {
    end = std::max(end, event.time);
    ends_in_names = false;
  }
}

Duration Survey::counter_interval() const {
  // The runtime's meter and its EventCounters may both count the queue in one tick.
  constexpr Duration one_tick = 100ms;
  if (first_readings.empty()) return {};
  std::vector<Duration> steps;
  for (std::size_t index = 1; index < first_readings.size(); ++index) {
    const Duration step = first_readings[index] - first_readings[index - 1];
    if (step > one_tick) steps.push_back(step);
  }
  if (steps.empty()) steps.push_back(std::max(first_readings.front() - start, end - first_readings.back()));
  std::ranges::sort(steps);
  const Duration median = std::clamp<Duration>(steps[(steps.size() - 1) / 2], 1s, 24h);
  return std::chrono::round<std::chrono::seconds>(median);
}

std::string advice_if_unknown(const Survey& survey) {
  if (survey.has_samples && survey.has_all_names)
    return "Record again with `dotnet-trace collect`, for longer, while the service is slow.";
  if (!survey.is_whole) return "Record again with `dotnet-trace collect`, and let it finish.";
  return "To see where the workers are, record with `dotnet-trace collect` and its default options.";
}

std::vector<std::string> notes_on(const Survey& survey, const Diagnosis& diagnosis, bool has_read_stacks,
                                  const std::vector<std::string>& mismatched_pdbs) {
  std::vector<std::string> notes;
  const std::string length = text::spoken(survey.end - survey.start);
  if (!survey.damage.empty()) {
    notes.push_back(fmt::format("The file is damaged after its first {}: {}.", length, survey.damage));
  } else if (!survey.is_whole) {
    notes.push_back(fmt::format("The file was cut short after {}.", length));
  }
  if (survey.has_lost_events)
    notes.emplace_back(
        "The runtime dropped some events. Record with a larger `dotnet-trace collect --buffersize`.");

  if (!survey.has_samples) {
    notes.push_back(fmt::format(
        "The trace has no samples of stacks, so it {}. `dotnet-trace collect` with no provider options "
        "records them.",
        survey.has_waits ? "shows waits for tasks, locks and events, but no sleep, socket or idle worker"
                         : "does not show where the workers were"));
  }
  if ((survey.has_samples || survey.has_waits) && !survey.has_all_names) {
    notes.push_back(fmt::format(
        "The trace {}, so {}. The names come at its end: let `dotnet-trace collect` finish, with rundown on.",
        survey.ends_in_names && !survey.is_whole ? "ends while it names its methods"
                                                 : "does not name all its methods",
        has_read_stacks ? "its stacks were read only where it names their frames"
                        : "its stacks cannot be read"));
  }
  if (!mismatched_pdbs.empty()) {
    notes.push_back(fmt::format("The PDB of {} is of another build, or is not portable, and was not used.",
                                fmt::join(mismatched_pdbs, ", ")));
  }
  if (diagnosis.culprit && diagnosis.culprit->site && diagnosis.culprit->site->line == 0)
    notes.emplace_back("For the line, give --symbols the folder with the PDBs of the build that was traced.");
  if (!survey.has_counters()) {
    notes.emplace_back(
        "The trace does not have the queue's length, so it does not tell how much work waited. "
        "`dotnet-counters collect` records that.");
  }
  return notes;
}

}  // namespace poolwatch::dotnet::files
