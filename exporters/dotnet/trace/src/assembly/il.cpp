#include "assembly/il.hpp"

#include <algorithm>
#include <array>

#include "assembly/members.hpp"

namespace poolwatch::dotnet::trace {
namespace {

constexpr std::uint16_t two_byte_prefix = 0xFE;
constexpr std::uint16_t switch_opcode = 0x45;

/// The opcodes after the row before, up to `last`. One of two bytes is 0x100 and its second byte.
struct Opcodes {
  std::uint16_t last;
  std::uint8_t operand_bytes;
  std::uint8_t pops;
  std::uint8_t pushes;
  Operation operation = Operation::other;
};

const Opcodes& opcodes_with(std::uint16_t opcode) {
  using enum Operation;
  static constexpr auto table = std::to_array<Opcodes>({
      {0x01, 0, 0, 0},                   // nop, break
      {0x05, 0, 0, 1},                   // ldarg.N
      {0x09, 0, 0, 1, load_local},       // ldloc.N
      {0x0D, 0, 1, 0, store_local},      // stloc.N
      {0x0F, 1, 0, 1},                   // ldarg.s, ldarga.s
      {0x10, 1, 1, 0},                   // starg.s
      {0x11, 1, 0, 1, load_local},       // ldloc.s
      {0x12, 1, 0, 1},                   // ldloca.s
      {0x13, 1, 1, 0, store_local},      // stloc.s
      {0x1E, 0, 0, 1},                   // ldnull, ldc.i4.N
      {0x1F, 1, 0, 1},                   // ldc.i4.s
      {0x20, 4, 0, 1},                   // ldc.i4
      {0x21, 8, 0, 1},                   // ldc.i8
      {0x22, 4, 0, 1},                   // ldc.r4
      {0x23, 8, 0, 1},                   // ldc.r8
      {0x25, 0, 1, 2, duplicate},        // dup
      {0x26, 0, 1, 0},                   // pop
      {0x27, 4, 0, 0, end},              // jmp
      {0x28, 4, 0, 0, call},             // call
      {0x29, 4, 0, 0, call_pointer},     // calli
      {0x2A, 0, 0, 0, end},              // ret
      {0x2B, 1, 0, 0, jump},             // br.s
      {0x2D, 1, 1, 0, branch},           // brfalse.s, brtrue.s
      {0x37, 1, 2, 0, branch},           // beq.s to blt.un.s
      {0x38, 4, 0, 0, jump},             // br
      {0x3A, 4, 1, 0, branch},           // brfalse, brtrue
      {0x44, 4, 2, 0, branch},           // beq to blt.un
      {0x45, 4, 1, 0, branch},           // switch
      {0x50, 0, 1, 1},                   // ldind
      {0x57, 0, 2, 0},                   // stind
      {0x59, 0, 2, 1, add_or_subtract},  // add, sub
      {0x64, 0, 2, 1},                   // mul to shr.un
      {0x6E, 0, 1, 1},                   // neg, not, conv
      {0x6F, 4, 0, 0, call},             // callvirt
      {0x70, 4, 2, 0},                   // cpobj
      {0x71, 4, 1, 1},                   // ldobj
      {0x72, 4, 0, 1, load_text},        // ldstr
      {0x73, 4, 0, 0, construct},        // newobj
      {0x75, 4, 1, 1},                   // castclass, isinst
      {0x76, 0, 1, 1},                   // conv.r.un
      {0x79, 4, 1, 1},                   // unbox
      {0x7A, 0, 1, 0, end},              // throw
      {0x7B, 4, 1, 1, load_field},       // ldfld
      {0x7C, 4, 1, 1},                   // ldflda
      {0x7D, 4, 2, 0, store_field},      // stfld
      {0x7E, 4, 0, 1, load_field},       // ldsfld
      {0x7F, 4, 0, 1},                   // ldsflda
      {0x80, 4, 1, 0, store_field},      // stsfld
      {0x81, 4, 2, 0},                   // stobj
      {0x8B, 0, 1, 1},                   // conv.ovf
      {0x8D, 4, 1, 1},                   // box, newarr
      {0x8E, 0, 1, 1},                   // ldlen
      {0x8F, 4, 2, 1},                   // ldelema
      {0x9A, 0, 2, 1},                   // ldelem.T
      {0xA2, 0, 3, 0},                   // stelem.T
      {0xA3, 4, 2, 1},                   // ldelem
      {0xA4, 4, 3, 0},                   // stelem
      {0xA5, 4, 1, 1},                   // unbox.any
      {0xBA, 0, 1, 1},                   // conv.ovf
      {0xC2, 4, 1, 1},                   // refanyval
      {0xC3, 0, 1, 1},                   // ckfinite
      {0xC6, 4, 1, 1},                   // mkrefany
      {0xD0, 4, 0, 1},                   // ldtoken
      {0xD5, 0, 1, 1},                   // conv
      {0xDB, 0, 2, 1},                   // add.ovf to sub.ovf.un
      {0xDC, 0, 0, 0, end},              // endfinally
      {0xDD, 4, 0, 0, leave},            // leave
      {0xDE, 1, 0, 0, leave},            // leave.s
      {0xDF, 0, 2, 0},                   // stind.i
      {0xE0, 0, 1, 1},                   // conv.u
      {0x100, 0, 0, 1},                  // arglist
      {0x105, 0, 2, 1},                  // ceq to clt.un
      {0x106, 4, 0, 1, load_function},   // ldftn
      {0x107, 4, 1, 1},                  // ldvirtftn
      {0x10A, 2, 0, 1},                  // ldarg, ldarga
      {0x10B, 2, 1, 0},                  // starg
      {0x10C, 2, 0, 1, load_local},      // ldloc
      {0x10D, 2, 0, 1},                  // ldloca
      {0x10E, 2, 1, 0, store_local},     // stloc
      {0x10F, 0, 1, 1},                  // localloc
      {0x111, 0, 1, 0, end},             // endfilter
      {0x112, 1, 0, 0},                  // unaligned.
      {0x114, 0, 0, 0},                  // volatile., tail.
      {0x115, 4, 1, 0},                  // initobj
      {0x116, 4, 0, 0},                  // constrained.
      {0x118, 0, 3, 0},                  // cpblk, initblk
      {0x119, 1, 0, 0},                  // no.
      {0x11A, 0, 0, 0, end},             // rethrow
      {0x11C, 4, 0, 1},                  // sizeof
      {0x11D, 0, 1, 1},                  // refanytype
      {0x11E, 0, 0, 0},                  // readonly.
  });
  const auto* const found = std::ranges::lower_bound(table, opcode, {}, &Opcodes::last);
  if (found == table.end()) throw FormatError("an instruction is unknown");
  return *found;
}

std::uint32_t read_operand(Bytes& code, std::size_t size) {
  if (size == 0) return 0;
  Bytes operand(code.take(size));
  if (size == 1) return operand.u8();
  return size == 2 ? operand.u16() : operand.u32();
}

}  // namespace

StackEffect stack_effect(const Metadata& metadata, const Instruction& instruction) {
  if (instruction.operation == Operation::call_pointer) {
    const Signature signature(metadata.blob(instruction.operand, 0));
    return {signature.arguments + 1, signature.has_result ? 1U : 0U};
  }
  if (instruction.operation == Operation::call || instruction.operation == Operation::construct) {
    const Signature signature(Callee(metadata, instruction.operand).signature);
    if (instruction.operation == Operation::construct) return {signature.arguments - 1, 1};
    return {signature.arguments, signature.has_result ? 1U : 0U};
  }
  return {instruction.pops, instruction.pushes};
}

bool is_call_of(const Metadata& metadata, const Instruction& instruction, std::string_view method_name) {
  return instruction.operation == Operation::call &&
         Callee(metadata, instruction.operand).name == method_name;
}

MethodBody::MethodBody(const PeImage& image, const Metadata& metadata, std::uint32_t token) {
  enum : std::uint16_t { format_mask = 3, tiny_format = 2, has_sections = 8 };
  constexpr std::uint32_t not_il = 3;
  if (table_of(token) != Table::method_def) throw FormatError("a token names no method");
  const std::uint32_t address = metadata.cell(token, column::method_body);
  if (address == 0 || (metadata.cell(token, column::method_code_flags) & not_il) != 0) return;

  const Region body = image.at(address);
  const std::uint8_t first = body.read(0, 1).u8();
  if ((first & format_mask) == tiny_format) {
    code_ = body.read(1, first >> 2);
    return;
  }
  const std::size_t header_bytes = std::size_t{4} * (body.u16(0) >> 12);
  const std::size_t size = body.u32(4);
  if (size > most_bytes) throw FormatError("a method has more than 256 KiB of IL");
  code_ = body.read(header_bytes, size);
  if (first & has_sections) clause_section_ = body.from((header_bytes + size + 3) / 4 * 4);
}

Instruction MethodBody::at(std::uint32_t offset) const {
  Bytes code = code_.at(offset);
  std::uint16_t opcode = code.u8();
  if (opcode == two_byte_prefix) opcode = 0x100 | code.u8();
  const Opcodes& row = opcodes_with(opcode);

  Instruction instruction{
      .operation = row.operation, .offset = offset, .pops = row.pops, .pushes = row.pushes};
  instruction.operand = read_operand(code, row.operand_bytes);
  const bool names_local = row.operation == Operation::load_local || row.operation == Operation::store_local;
  if (names_local && row.operand_bytes == 0) instruction.operand = opcode + 3 - row.last;
  Bytes cases(code.take(opcode == switch_opcode ? std::uint64_t{4} * instruction.operand : 0));
  instruction.next = static_cast<std::uint32_t>(size() - code.size());

  if (opcode == switch_opcode) {
    while (!cases.empty()) instruction.targets.push_back(instruction.next + cases.u32());
  } else if (row.operation == Operation::branch || row.operation == Operation::jump ||
             row.operation == Operation::leave) {
    const bool is_short_and_backward = row.operand_bytes == 1 && instruction.operand >= 0x80;
    instruction.targets = {instruction.next + instruction.operand - (is_short_and_backward ? 0x100 : 0)};
  }
  return instruction;
}

std::vector<Instruction> MethodBody::instructions() const {
  std::vector<Instruction> all;
  for (std::uint32_t offset = 0; offset < size(); offset = all.back().next) all.push_back(at(offset));
  return all;
}

std::vector<Clause> MethodBody::clauses() const {
  constexpr std::uint32_t fat_format = 0x40;
  constexpr std::uint32_t finally_clause = 2;
  if (clause_section_.size() == 0) return {};
  const std::uint32_t header = clause_section_.u32(0);
  const bool is_fat = (header & fat_format) != 0;
  const std::size_t clause_bytes = is_fat ? 24 : 12;
  const std::size_t count = (header >> 8 & (is_fat ? 0xFFFFFF : 0xFF)) / clause_bytes;
  if (count > most_clauses) throw FormatError("a method has more than 4,096 exception handlers");

  std::vector<Clause> clauses;
  for (Bytes table = clause_section_.read(4, count * clause_bytes); !table.empty();) {
    Bytes row(table.take(clause_bytes));
    const auto read_range = [&] {
      return is_fat ? Clause::Range{row.u32(), row.u32()} : Clause::Range{row.u16(), row.u8()};
    };
    const std::uint32_t kind = is_fat ? row.u32() : row.u16();
    clauses.push_back({kind == finally_clause, read_range(), read_range()});
  }
  return clauses;
}

}  // namespace poolwatch::dotnet::trace
