#include <algorithm>
#include <iterator>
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

/// The compiler puts a loop's condition after its body, and enters the loop with a jump to that.
struct Loop {
  std::uint32_t entry = 0;  ///< The jump.
  std::uint32_t body = 0;
  std::uint32_t condition = 0;
};

using Position = std::vector<Instruction>::const_iterator;

/// Whether the body ends by stepping a variable, and the condition begins by reading it.
bool counts(const std::vector<Instruction>& code, Position condition) {
  if (condition - code.begin() < 2 || code.end() - condition < 2) return false;
  const Instruction& store = condition[-1];
  if (condition[-2].operation != Operation::add_or_subtract) return false;
  if (store.operation == Operation::store_local)
    return condition->operation == Operation::load_local && condition->operand == store.operand;
  // In an async method it may be a field, which is read after `this`.
  return store.operation == Operation::store_field && condition[1].operation == Operation::load_field &&
         condition[1].operand == store.operand;
}

bool enumerates(const Metadata& metadata, const std::vector<Instruction>& code, Position condition) {
  const auto call = std::find_if(condition, code.end(), [](const Instruction& instruction) {
    return instruction.operation == Operation::call || !instruction.targets.empty();
  });
  return call != code.end() && is_call_of(metadata, *call, "MoveNext");
}

/// The loops around that offset that end by themselves. A wait in the condition of a `foreach` is one for the
/// loop's input, so it is in none of these.
std::vector<Loop> finite_loops_around(const Metadata& metadata, const MethodBody& body,
                                      std::uint32_t offset) {
  constexpr std::size_t deepest = 64;
  const std::vector<Instruction> code = body.instructions();
  const bool may_enumerate_for_good = std::ranges::any_of(
      code, [&](const Instruction& one) { return is_call_of(metadata, one, "GetConsumingEnumerable"); });
  std::vector<Loop> loops;
  std::size_t tried = 0;
  for (const Instruction& jump : code) {
    if (jump.operation != Operation::jump || jump.offset >= offset || jump.targets.front() <= offset)
      continue;
    if (++tried > deepest) break;
    const auto condition = std::ranges::lower_bound(code, jump.targets.front(), {}, &Instruction::offset);
    if (counts(code, condition) || (!may_enumerate_for_good && enumerates(metadata, code, condition)))
      loops.push_back({jump.offset, jump.next, jump.targets.front()});
  }
  return loops;
}

/// Its targets, as if each of these loops ran its body once.
std::vector<std::uint32_t> targets_in_one_round(const Instruction& instruction,
                                                const std::vector<Loop>& loops) {
  std::vector<std::uint32_t> targets = instruction.targets;
  for (const Loop& loop : loops) {
    if (instruction.offset == loop.entry) targets.push_back(loop.body);
    if (instruction.offset >= loop.condition) std::erase(targets, loop.body);
  }
  return targets;
}

}  // namespace

// A backward branch alone proves nothing: the compiler also emits those for patterns and `goto case`.
bool Assembly::is_in_endless_loop(std::uint32_t token, std::uint32_t il_offset) const {
  const MethodBody body(image_, metadata_, token);
  if (il_offset >= body.size()) return false;
  const std::vector<Loop> finite_loops = finite_loops_around(metadata_, body, il_offset);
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
    std::ranges::copy(targets_in_one_round(instruction, finite_loops), std::back_inserter(pending));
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
