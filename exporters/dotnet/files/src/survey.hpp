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

  bool has_samples = false;
  bool has_waits = false;
  bool has_counters = false;
  bool has_names = false;
  bool has_lost_events = false;
  bool is_whole = false;
  std::string damage{};  ///< Why the rest cannot be read.

  void add(trace::Event event);
};

/// Sentences on what the trace could not tell, and on how to record that.
std::vector<std::string> notes_on(const Survey& survey, const Diagnosis& diagnosis,
                                  const std::vector<std::string>& mismatched_pdbs);

}  // namespace poolwatch::dotnet::files
