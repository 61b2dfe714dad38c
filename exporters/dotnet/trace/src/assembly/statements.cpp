#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "assembly/il.hpp"
#include "assembly/members.hpp"
#include "trace/assembly.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// The attributes are sorted by a coded index, which orders by row first.
bool is_library_import(const Metadata& metadata, std::uint32_t method) {
  constexpr std::uint32_t most_attributes = 64;
  const auto parent = [&](std::uint32_t row) {
    return metadata.cell(token_of(Table::custom_attribute, row), column::attribute_parent);
  };
  std::uint32_t first = 1;
  for (std::uint32_t end = metadata.rows(Table::custom_attribute) + 1; first < end;) {
    const std::uint32_t middle = (first + end) / 2;
    if (row_of(parent(middle)) < row_of(method)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }

  const std::uint32_t last = std::min(metadata.rows(Table::custom_attribute), first + most_attributes);
  for (std::uint32_t row = first; row <= last && parent(row) == method; ++row) {
    const Callee constructor(
        metadata, metadata.cell(token_of(Table::custom_attribute, row), column::attribute_constructor));
    if (type_name(metadata, constructor.type) == "System.Runtime.InteropServices.LibraryImportAttribute")
      return true;
  }
  return false;
}

StatementCall kind_of_call(const Metadata& metadata, const Instruction& instruction) {
  constexpr std::uint32_t dll_import = 0x2000;
  if (instruction.operation != Operation::call) return StatementCall::other;
  const Callee callee(metadata, instruction.operand);
  if ((callee.name == "Enter" || callee.name == "TryEnter") &&
      type_name(metadata, callee.type) == "System.Threading.Monitor") {
    return StatementCall::monitor_enter;
  }
  if (table_of(callee.token) != Table::method_def) return StatementCall::other;
  const bool is_native = (metadata.cell(callee.token, column::method_flags) & dll_import) != 0 ||
                         is_library_import(metadata, callee.token);
  return is_native ? StatementCall::native : StatementCall::other;
}

}  // namespace

bool Assembly::waits_for_mutex(std::uint32_t token, std::uint32_t il_offset) const {
  constexpr std::size_t most_instructions = 32;
  const std::vector<Instruction> code = MethodBody(image_, metadata_, token).instructions();
  std::set<std::pair<Operation, std::uint32_t>> mutexes;
  for (std::size_t i = 1; i < code.size(); ++i) {
    const Instruction& load = code[i - 1];
    const bool is_variable =
        load.operation == Operation::load_field || load.operation == Operation::load_local;
    if (is_variable && is_call_of(metadata_, code[i], "ReleaseMutex"))
      mutexes.emplace(load.operation, load.operand);
  }
  const std::span rest(std::ranges::lower_bound(code, il_offset, {}, &Instruction::offset), code.end());
  bool has_loaded_mutex = false;
  for (const Instruction& instruction : rest.first(std::min(rest.size(), most_instructions))) {
    if (is_call_of(metadata_, instruction, "WaitOne")) return has_loaded_mutex;
    has_loaded_mutex |= mutexes.contains({instruction.operation, instruction.operand});
  }
  return false;
}

// A statement ends where the evaluation stack is empty again.
StatementCall Assembly::statement_call(std::uint32_t token, std::uint32_t il_offset) const {
  constexpr int most_instructions = 256;
  const MethodBody body(image_, metadata_, token);
  StatementCall found = StatementCall::other;
  bool has_called = false;
  std::uint32_t depth = 0;
  std::uint32_t offset = il_offset;
  for (int left = most_instructions; left > 0 && offset < body.size(); --left) {
    const Instruction instruction = body.at(offset);
    const Operation operation = instruction.operation;
    if (const StatementCall kind = kind_of_call(metadata_, instruction); kind != StatementCall::other) {
      if (found != StatementCall::other && found != kind) return StatementCall::other;
      found = kind;
    }
    has_called |= operation == Operation::call || operation == Operation::call_pointer ||
                  operation == Operation::construct;

    // The stack is not empty at the start if the offset is where the arms of a `?:` meet.
    const StackEffect effect = stack_effect(metadata_, instruction);
    depth = depth - std::min(depth, effect.pops) + effect.pushes;
    if (operation == Operation::end || operation == Operation::leave) break;
    if (depth == 0 && (has_called || !instruction.targets.empty())) break;
    offset = operation == Operation::jump ? instruction.targets.front() : instruction.next;
  }
  return found;
}

}  // namespace poolwatch::dotnet::trace
