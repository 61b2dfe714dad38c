#include <set>

#include "assembly/il.hpp"
#include "assembly/members.hpp"
#include "trace/assembly.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// The JIT does not inline into generated code a method that is marked so, or has a `try`, `using` or `lock`.
bool keeps_its_frame(const Metadata& metadata, std::uint32_t method, const MethodBody& body) {
  constexpr std::uint32_t no_inlining = 0x8;
  return (metadata.cell(method, column::method_code_flags) & no_inlining) != 0 || !body.clauses().empty();
}

std::string short_name(const Metadata& metadata, const Callee& callee) {
  const std::string type = type_name(metadata, callee.type);
  return type.substr(type.rfind('.') + 1).append(".").append(callee.name);
}

}  // namespace

std::vector<Call> Assembly::hidden_calls(std::vector<std::uint32_t> methods) const {
  constexpr std::size_t largest_inlined = 256;  // Bytes of IL.
  constexpr std::size_t most_instructions = 2'000'000;
  const std::size_t given = methods.size();
  std::set<std::uint32_t> seen;
  std::vector<Call> calls;
  std::size_t instructions = 0;
  for (std::size_t i = 0; i < methods.size(); ++i) {
    const std::uint32_t method = methods[i];
    const MethodBody body(image_, metadata_, method);
    const bool is_too_large = i >= given && body.size() > largest_inlined;
    if (!seen.insert(method).second || is_too_large || keeps_its_frame(metadata_, method, body)) continue;
    for (std::uint32_t offset = 0; offset < body.size();) {
      if (++instructions > most_instructions)
        throw FormatError("its handlers have over 2,000,000 instructions");
      const Instruction instruction = body.at(offset);
      offset = instruction.next;
      if (instruction.operation != Operation::call) continue;
      const Callee callee(metadata_, instruction.operand);
      if (table_of(callee.token) != Table::method_def ||
          metadata_.cell(callee.token, column::method_body) == 0) {
        calls.push_back({method, instruction.offset, short_name(metadata_, callee)});
      } else if (!seen.contains(callee.token)) {
        methods.push_back(callee.token);
      }
    }
  }
  return calls;
}

std::vector<std::uint32_t> Assembly::lambdas_in(std::uint32_t token) const {
  std::vector<std::uint32_t> lambdas;
  for (const Instruction& instruction : MethodBody(image_, metadata_, token).instructions()) {
    if (instruction.operation != Operation::load_function) continue;
    const std::uint32_t function = Callee(metadata_, instruction.operand).token;
    if (table_of(function) == Table::method_def) lambdas.push_back(function);
  }
  return lambdas;
}

std::vector<std::uint32_t> Assembly::handlers() const {
  std::vector<std::uint32_t> methods;
  for (const RouteHandler& handler : routes()) methods.push_back(handler.token);
  // An action with a conventional route has no attribute.
  for (std::uint32_t row = 1; row <= metadata_.rows(Table::method_def); ++row) {
    const std::uint32_t method = token_of(Table::method_def, row);
    if (type_name(metadata_, type_of(method)).ends_with("Controller")) methods.push_back(method);
  }
  return methods;
}

}  // namespace poolwatch::dotnet::trace
