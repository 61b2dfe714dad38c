// The kernel gives a sleeping thread's stack pointer and program counter, but not its frame pointer, rbp. A
// function that addresses its frame through rbp ends the walk, unless one that it called has saved rbp. We
// then look for its frame record (the caller's rbp, and a return address) and keep the guess only if the walk
// goes on from there, by real calls, to the start of the thread. The danger is the records that earlier calls
// have left in locals that were never written.

#include "stacks/unwinder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>

namespace poolwatch::native {
namespace {

#ifdef __x86_64__
constexpr bool can_unwind = true;
#else
constexpr bool can_unwind = false;
#endif

// DWARF's numbers.
constexpr int rbp_register = 6;
constexpr int rsp_register = 7;
constexpr int return_address_register = 16;

constexpr std::uint64_t word_size = 8;
constexpr std::uint64_t frame_alignment = 16;

// These bound the cost of one walk.
constexpr std::size_t most_calls = 256;
constexpr std::uint64_t largest_frame_searched = std::uint64_t{128} << 10U;
constexpr std::size_t most_guesses = 32;

/// Nothing if the instruction before the address is no call. Else its target, or 0 for one through a pointer.
std::optional<MemoryAddress> target_of_call_before(MemoryAddress address) {
  constexpr std::uint8_t direct_call = 0xE8;    // Then a 32-bit distance.
  constexpr std::uint8_t indirect_call = 0xFF;  // Then an operand of 1 to 6 bytes, which begins xx010xxx.
  const auto code = read_value<std::array<std::uint8_t, 7>>(address - 7);
  if (!code) return std::nullopt;
  if ((*code)[2] == direct_call) return address + read_value<std::int32_t>(address - 4).value_or(0);
  const auto is_indirect = [](auto first, auto second) {
    return first == indirect_call && (second & 070) == 020;
  };
  if (std::ranges::adjacent_find(*code, is_indirect) != code->end()) return 0;
  return std::nullopt;
}

/// Where a stub of the procedure linkage table leads. Any other address leads to itself.
MemoryAddress past_stub(MemoryAddress address) {
  constexpr std::array<std::uint8_t, 2> jump_through_table{0xFF, 0x25};  // Then the slot's 32-bit distance.
  // It may follow `endbr64`, and the prefix `bnd`.
  for (const MemoryAddress jump : {address, address + 4, address + 5}) {
    if (read_value<std::array<std::uint8_t, 2>>(jump) != jump_through_table) continue;
    const MemoryAddress slot = jump + 6 + read_value<std::int32_t>(jump + 2).value_or(0);
    return read_value<MemoryAddress>(slot).value_or(address);
  }
  return address;
}

/// Whether the caller has a direct jump to the callee, as a tail call is.
bool has_jump(const Symbol& caller, const Symbol& callee) {
  constexpr std::uint8_t long_jump = 0xE9;   // Then a 32-bit distance.
  constexpr std::uint8_t short_jump = 0xEB;  // Then an 8-bit one.
  std::vector<std::uint8_t> code(caller.size + sizeof(std::int32_t));
  if (!read_memory(caller.start, std::as_writable_bytes(std::span(code).first(caller.size)))) return false;
  for (std::size_t at = 0; at < caller.size; ++at) {
    std::int32_t distance = 0;
    std::memcpy(&distance, &code[at + 1], sizeof distance);
    const MemoryAddress here = caller.start + at;
    if (code[at] == long_jump && here + 5 + distance == callee.start) return true;
    if (code[at] == short_jump && here + 2 + static_cast<std::int8_t>(distance) == callee.start) return true;
  }
  return false;
}

MemoryAddress outermost_address(const StackCopy& stack, const Walk& walk) {
  return (walk.calls.empty() ? stack.program_counter : walk.calls.back().returns_to) - 1;
}

}  // namespace

Unwinder::Unwinder(const Modules& modules) : modules_(modules) {
  static constexpr Dwfl_Thread_Callbacks callbacks{
      .next_thread = [](Dwfl*, void*, void**) -> pid_t { return 0; },
      .get_thread =
          [](Dwfl*, pid_t, void* attempt, void** of_thread) {
            *of_thread = attempt;
            return true;
          },
      .memory_read =
          [](Dwfl*, Dwarf_Addr address, Dwarf_Word* result, void* attempt) {
            const auto word = static_cast<Attempt*>(attempt)->stack->word_at(address);
            *result = word.value_or(0);
            return word.has_value();
          },
      .set_initial_registers =
          [](Dwfl_Thread* thread, void* of_thread) {
            const auto set = [thread](int number, Dwarf_Word value) {
              return dwfl_thread_state_registers(thread, number, 1, &value);
            };
            const Attempt& attempt = *static_cast<Attempt*>(of_thread);
            return set(rsp_register, attempt.stack->top) &&
                   set(return_address_register, attempt.stack->program_counter) &&
                   (!attempt.frame_pointer || set(rbp_register, *attempt.frame_pointer));
          },
      .detach = nullptr,
      .thread_detach = nullptr};
  if (!dwfl_attach_state(modules.session(), nullptr, getpid(), &callbacks, &attempt_)) {
    throw std::runtime_error(fmt::format("no stacks, since libdw says: {}", dwfl_errmsg(-1)));
  }
}

Walk Unwinder::walk(StackCopy& stack) {
  if (!can_unwind) return {};
  Walk certain = attempt(stack, std::nullopt);
  if (certain.is_complete || certain.calls.size() == most_calls) return certain;
  for (const MemoryAddress frame_pointer : likely_frame_pointers(stack, certain)) {
    Walk guessed = attempt(stack, frame_pointer);
    // Where it has no table, libdw follows frame pointers through anything.
    const auto is_real = [this](const Walk::Call& call) { return follows_a_call(call.returns_to); };
    const bool is_whole = guessed.is_complete || guessed.calls.size() == most_calls;
    if (is_whole && std::ranges::all_of(guessed.calls, is_real)) return guessed;
  }
  return certain;
}

Walk Unwinder::attempt(StackCopy& stack, std::optional<MemoryAddress> frame_pointer) {
  attempt_ = {.stack = &stack, .frame_pointer = frame_pointer};
  const auto add_call = [](Dwfl_Frame* frame, void* argument) -> int {
    auto& [stack, frame_pointer, walk] = *static_cast<Attempt*>(argument);
    Dwarf_Addr address = 0;
    Dwarf_Word top = 0;
    if (!dwfl_frame_pc(frame, &address, nullptr) || dwfl_frame_reg(frame, rsp_register, &top) != 0) {
      return DWARF_CB_ABORT;
    }
    if (top != stack->top) walk.calls.push_back({address, top - word_size - stack->top});
    return walk.calls.size() < most_calls ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  dwfl_getthread_frames(modules_.session(), getpid(), add_call, &attempt_);
  attempt_.walk.is_complete = begins_a_thread(outermost_address(stack, attempt_.walk));
  return std::move(attempt_.walk);
}

std::vector<MemoryAddress> Unwinder::likely_frame_pointers(StackCopy& stack, const Walk& so_far) const {
  const auto function = modules_.symbol_at(outermost_address(stack, so_far));
  const MemoryAddress frame = stack.top + (so_far.calls.empty() ? 0 : so_far.calls.back().depth + word_size);
  std::vector<MemoryAddress> records;
  for (MemoryAddress record = frame + frame % frame_alignment;
       record < frame + largest_frame_searched && records.size() < most_guesses; record += frame_alignment) {
    const auto returns_to = stack.word_at(record + word_size);
    if (!returns_to) break;
    const auto target = modules_.at(*returns_to) ? target_of_call_before(*returns_to) : std::nullopt;
    if (!target || (function && !may_lead_to(*target, *function))) continue;
    records.push_back(record);
    if (function && leads_to(past_stub(*target), *function)) {
      // The nearer records are left over from earlier calls, so this one is tried first.
      std::rotate(records.begin(), records.end() - 1, records.end());
      break;
    }
  }
  return records;
}

// A target with no symbol is a pointer's or a stub's, and may be anything.
bool Unwinder::may_lead_to(MemoryAddress target, const Symbol& function) const {
  return modules_.at(target) == nullptr || !modules_.symbol_at(target) || leads_to(target, function);
}

bool Unwinder::leads_to(MemoryAddress target, const Symbol& function) const {
  const auto called = modules_.at(target) != nullptr ? modules_.symbol_at(target) : std::nullopt;
  return called && (called->start == function.start || has_jump(*called, function));
}

bool Unwinder::follows_a_call(MemoryAddress address) const {
  return modules_.at(address) != nullptr && target_of_call_before(address).has_value();
}

// The tables of such a function say that it has no return address. libdw also ends a walk without an error
// where it merely cannot work one out.
bool Unwinder::begins_a_thread(MemoryAddress address) const {
  Dwarf_Addr bias = 0;
  Dwarf_CFI* const tables = dwfl_module_eh_cfi(modules_.at(address), &bias);
  Dwarf_Frame* found = nullptr;
  if (dwarf_cfi_addrframe(tables, address - bias, &found) != 0) return false;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> rules(found, &std::free);
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  return dwarf_frame_register(rules.get(), return_address_register, room.data(), &steps, &count) == 0 &&
         count == 0 && steps == room.data();
}

}  // namespace poolwatch::native
