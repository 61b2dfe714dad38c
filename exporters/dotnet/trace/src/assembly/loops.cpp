#include <algorithm>
#include <vector>

#include "assembly/il.hpp"
#include "trace/assembly.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// Where the method may go after the instruction at `start` other than by that instruction itself: to the
/// handlers around it, and, if it is in a `finally`, to wherever the `try` was left for.
std::vector<std::uint32_t> exits_through_handlers(const MethodBody& body, const std::vector<Clause>& clauses,
                                                  std::uint32_t start) {
  std::vector<std::uint32_t> exits;
  const Clause* outermost_finally = nullptr;
  for (const Clause& clause : clauses) {
    if (clause.guarded.contains(start)) exits.push_back(clause.handler.start);
    // Inner clauses come first.
    if (clause.is_finally && clause.handler.contains(start)) outermost_finally = &clause;
  }
  if (outermost_finally == nullptr) return exits;

  const Clause::Range guarded = outermost_finally->guarded;
  for (std::uint32_t offset = guarded.start; guarded.contains(offset);) {
    const Instruction instruction = body.at(offset);
    if (instruction.operation == Operation::leave && !guarded.contains(instruction.targets.front())) {
      exits.push_back(instruction.targets.front());
    }
    offset = instruction.next;
  }
  return exits;
}

}  // namespace

// A backward branch alone proves nothing: the compiler also emits those for patterns and `goto case`.
bool Assembly::is_in_loop(std::uint32_t token, std::uint32_t il_offset) const {
  const MethodBody body(image_, metadata_, token);
  if (il_offset >= body.size()) return false;
  std::vector<Clause> clauses = body.clauses();
  std::vector<std::uint32_t> pending = exits_through_handlers(body, clauses, il_offset);
  const auto try_start = [](const Clause& clause) { return clause.guarded.start; };
  std::ranges::sort(clauses, {}, try_start);

  std::vector<bool> is_seen(body.size());
  std::size_t bytes_seen = 0;
  const auto follow = [&](std::uint32_t offset) {
    const Instruction instruction = body.at(offset);
    is_seen[offset] = true;
    bytes_seen += instruction.next - offset;
    if (bytes_seen > body.size()) throw FormatError("a branch leads into an instruction");
    pending.insert(pending.end(), instruction.targets.begin(), instruction.targets.end());
    if (instruction.goes_on()) pending.push_back(instruction.next);
    // A `try` is entered only at its first instruction.
    for (const Clause& clause : std::ranges::equal_range(clauses, offset, {}, try_start)) {
      pending.push_back(clause.handler.start);
    }
  };

  follow(il_offset);
  while (!pending.empty()) {
    const std::uint32_t offset = pending.back();
    pending.pop_back();
    if (offset == il_offset) return true;
    if (offset < body.size() && !is_seen[offset]) follow(offset);
  }
  return false;
}

}  // namespace poolwatch::dotnet::trace
