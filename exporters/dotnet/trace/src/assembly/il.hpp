#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "trace/metadata.hpp"
#include "trace/pe_image.hpp"

/// The bodies of methods (ECMA-335 II.25.4 and III). Each function throws FormatError.
namespace poolwatch::dotnet::trace {

/// The instructions that we tell apart. Their short and numbered forms are folded into them.
enum class Operation : std::uint8_t {
  other,
  load_local,
  store_local,
  load_field,
  store_field,
  load_text,
  load_function,
  duplicate,
  add_or_subtract,
  call,
  call_pointer,
  construct,
  branch,  ///< Goes to a target, or on to the next instruction.
  jump,
  leave,
  end,  ///< Of the method or of a handler, or a throw.
};

struct Instruction {
  Operation operation = Operation::other;
  std::uint32_t offset = 0;
  std::uint32_t next = 0;
  std::uint32_t operand = 0;  ///< A token, or the number of a local.
  std::vector<std::uint32_t> targets{};
  std::uint8_t pops = 0;  ///< Those of a call are in its signature: see `stack_effect`.
  std::uint8_t pushes = 0;

  bool goes_on() const {
    return operation != Operation::jump && operation != Operation::leave && operation != Operation::end;
  }
};

struct StackEffect {
  std::uint32_t pops = 0;
  std::uint32_t pushes = 0;
};
StackEffect stack_effect(const Metadata& metadata, const Instruction& instruction);

bool is_call_of(const Metadata& metadata, const Instruction& instruction, std::string_view method_name);

/// A `try` and one of its handlers.
struct Clause {
  struct Range {
    std::uint32_t start = 0;
    std::uint32_t size = 0;

    bool contains(std::uint32_t offset) const { return offset >= start && offset - start < size; }
  };

  bool is_finally = false;
  Range guarded{};
  Range handler{};
};

class MethodBody {
 public:
  static constexpr std::size_t most_bytes = std::size_t{256} << 10;
  static constexpr std::size_t most_clauses = 4096;

  /// Empty if the method has no IL.
  MethodBody(const PeImage& image, const Metadata& metadata, std::uint32_t token);

  std::size_t size() const { return code_.size(); }
  Instruction at(std::uint32_t offset) const;
  std::vector<Instruction> instructions() const;
  std::vector<Clause> clauses() const;

 private:
  Bytes code_;
  Region clause_section_;
};

}  // namespace poolwatch::dotnet::trace
