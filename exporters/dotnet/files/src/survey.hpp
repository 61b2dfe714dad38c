#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/explain.hpp"
#include "trace/code_map.hpp"

namespace poolwatch::dotnet::files {

/// What a first reading of a trace finds.
struct Survey {
  std::optional<trace::TraceBegan> began{};
  trace::Instant start{};
  trace::Instant end{};  ///< Of the last event that is not part of the list of methods.
  std::string program{};
  trace::CodeMap code{};
  std::vector<trace::Instant> first_readings{};  ///< When the queue was counted.

  bool has_samples = false;
  bool has_waits = false;
  bool has_all_names = false;
  bool ends_in_names = false;  ///< Whether the last events are those of the list of methods.
  bool has_lost_events = false;
  bool is_whole = false;
  std::string damage{};  ///< Why the rest cannot be read.

  void add(trace::Event event);

  bool has_counters() const { return !first_readings.empty(); }
  /// The usual time between readings of the counters, or with only one the least that it can be.
  Duration counter_interval() const;
};

/// How to record a trace that tells more, for one whose verdict is `unknown`.
std::string advice_if_unknown(const Survey& survey);

/// Sentences on what the trace could not tell, and on how to record that.
std::vector<std::string> notes_on(const Survey& survey, const Diagnosis& diagnosis, bool has_read_stacks,
                                  const std::vector<std::string>& mismatched_pdbs);

}  // namespace poolwatch::dotnet::files
