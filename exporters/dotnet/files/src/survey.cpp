#include "survey.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "text/duration.hpp"

namespace poolwatch::dotnet::files {

void Survey::add(trace::Event event) {
  using namespace trace;
  if (const auto* first = event.as<TraceBegan>()) {
    began = *first;
    start = end = event.time;
  }
  if (const auto* named = event.as<ProgramNamed>()) program = named->name;
  has_samples |= event.as<Sampled>() != nullptr;
  has_waits |= event.as<WaitBegan>() != nullptr;
  has_counters |= event.as<CounterRead>() != nullptr && event.as<CounterRead>()->counter == Counter::queued;
  has_lost_events |= event.as<EventsLost>() != nullptr;
  if (event.as<Method>() != nullptr || event.as<Module>() != nullptr || event.as<IlMap>() != nullptr ||
      event.as<RundownEnded>() != nullptr) {
    has_names |= event.as<RundownEnded>() != nullptr;
    code.add(std::move(event));
  } else if (event.as<OrderMark>() == nullptr && event.as<ProgramNamed>() == nullptr) {
    end = std::max(end, event.time);
  }
}

std::vector<std::string> notes_on(const Survey& survey, const Diagnosis& diagnosis,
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
  if ((survey.has_samples || survey.has_waits) && !survey.has_names) {
    notes.emplace_back(
        "The trace does not name its methods, so its stacks cannot be read. The names come at its end: let "
        "`dotnet-trace collect` finish, with rundown on.");
  }
  if (!mismatched_pdbs.empty()) {
    notes.push_back(fmt::format("The PDB of {} is of another build, or is not portable, and was not used.",
                                fmt::join(mismatched_pdbs, ", ")));
  }
  if (diagnosis.culprit && diagnosis.culprit->site && diagnosis.culprit->site->line == 0)
    notes.emplace_back("For the line, give --symbols the folder with the PDBs of the build that was traced.");
  if (!survey.has_counters) {
    notes.emplace_back(
        "The trace does not have the queue's length, so it does not tell how much work waited. "
        "`dotnet-counters collect` records that.");
  }
  return notes;
}

}  // namespace poolwatch::dotnet::files
