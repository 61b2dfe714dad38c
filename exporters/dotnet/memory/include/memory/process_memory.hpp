#pragma once

#include <cstdint>
#include <string>

#include "proc/descriptor.hpp"
#include "trace/bytes.hpp"

/// What the runtime's private structures say, read from /proc/PID/mem. Nothing is written, stopped or traced.
/// The process runs on meanwhile and is not trusted, so each structure is checked against another, and what
/// does not fit gives nothing.
namespace poolwatch::dotnet::memory {

/// Whether we know the structures of that major version of .NET on this processor.
constexpr bool knows_layout([[maybe_unused]] int major_version) {
#ifdef __x86_64__
  return major_version >= 8 && major_version <= 10;
#else
  return false;
#endif
}

/// It stays with the process that had the id when it was made.
class ProcessMemory {
 public:
  explicit ProcessMemory(int pid);

  /// False without the right to trace the process.
  bool is_open() const { return file_.is_open(); }

  /// Fewer bytes, or none, where the memory is not mapped.
  std::string read_up_to(std::uint64_t address, std::size_t count) const;

  /// Throws FormatError where the memory is not mapped.
  template <typename Number>
  Number read(std::uint64_t address) const {
    return trace::Bytes(read_up_to(address, sizeof(Number))).read<Number>();
  }
  std::uint64_t pointer(std::uint64_t address) const { return read<std::uint64_t>(address); }

 private:
  proc::Descriptor file_;
};

/// Whether a word could point to an aligned structure. It spares most reads that would fail.
constexpr bool may_be_pointer(std::uint64_t word) {
  return word % 8 == 0 && word >= 0x10000 && word >> 47 == 0;
}

}  // namespace poolwatch::dotnet::memory
