#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "stacks/kernel.hpp"

namespace poolwatch::native {

/// The stack of a sleeping thread, copied a page at a time as it is read. It is valid only if the thread has
/// not run meanwhile, which the caller checks.
class StackCopy {
 public:
  explicit StackCopy(const SystemCall& call)
      : top(call.stack_pointer), program_counter(call.program_counter) {}

  std::optional<std::uint64_t> word_at(MemoryAddress address) {
    if (address % sizeof(std::uint64_t) != 0) return std::nullopt;
    const MemoryAddress start = address - address % sizeof(Page);
    const auto [page, is_new] = pages_.try_emplace(start);
    if (is_new) page->second = read_value<Page>(start);
    if (!page->second) return std::nullopt;
    return (*page->second)[(address - start) / sizeof(std::uint64_t)];
  }

  const MemoryAddress top;  ///< The lowest address in use.
  const MemoryAddress program_counter;

 private:
  using Page = std::array<std::uint64_t, 512>;

  std::map<MemoryAddress, std::optional<Page>> pages_;
};

}  // namespace poolwatch::native
