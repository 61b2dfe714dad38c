#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "check/findings.hpp"
#include "check/test_code.hpp"
#include "trace/events.hpp"
#include "trace/providers.hpp"
#include "trace/symbols.hpp"

namespace poolwatch::dotnet::check {

/// What a session must ask for, to give a Checker its events.
std::vector<trace::Provider> providers();

/// The events of one process in, its blocking calls out. It has no clock, thread or system call. Its memory
/// grows with the number of different stacks, up to a limit, and not with the length of the run.
class Checker {
 public:
  /// Stacks that wait for the names of their addresses.
  static constexpr std::size_t most_stacks = 20'000;

  struct Result {
    std::vector<Finding> findings{};
    bool has_lost_events = false;
    bool has_unnamed_code = false;    ///< A worker stayed in code that has no name.
    bool has_dropped_stacks = false;  ///< Over `most_stacks` waited for names at once.
  };

  Checker(trace::Symbols symbols, TestCode tests);
  ~Checker();

  /// Takes the events of a session in its stream's order, and DelaysRead as they are made. Throws
  /// FormatError.
  void add(trace::Event event);

  /// The addresses whose names it lacks, each only once. A rundown names them all, but a process that is
  /// killed sends none.
  std::vector<std::uint64_t> take_unnamed();
  /// To be added to.
  trace::CodeMap& change_code();

  /// No more events will come. Names still may.
  void end_stream();
  /// Whether a list of all code would make the result more complete.
  bool wants_code_list();
  /// Call it once, and last.
  Result finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace poolwatch::dotnet::check
