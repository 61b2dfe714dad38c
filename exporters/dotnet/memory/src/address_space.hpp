#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memory/process_memory.hpp"
#include "trace/assembly.hpp"
#include "trace/code.hpp"

namespace poolwatch::dotnet::memory {

/// A DLL as a process has mapped it.
struct MappedAssembly {
  std::uint64_t base;
  std::string_view path;
  trace::Assembly assembly;
};

/// The mappings of a process at one moment, and the assemblies in them.
///
/// An assembly's bytes are copied from the process as they are needed. To map its file instead would end us
/// with SIGBUS when a deployment overwrites that file.
class AddressSpace {
 public:
  struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t file_offset = 0;
    bool is_executable = false;
    std::string_view path{};

    /// The runtime maps the code that it generates from a file in memory, or from none.
    bool is_of_file() const { return path.starts_with('/') && !path.starts_with("/memfd:"); }
  };

  AddressSpace(int pid, const ProcessMemory& memory);
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;

  const ProcessMemory& memory() const { return memory_; }
  const Mapping* mapping_at(std::uint64_t address) const;

  /// Nothing unless the address is in a mapped assembly.
  std::optional<MappedAssembly> assembly_at(std::uint64_t address);
  /// Throws FormatError.
  trace::Module module_of(const MappedAssembly& mapped) const;

  /// Frees the bytes that the assemblies have fetched, and so ends each view of them. Until then they may
  /// fetch 16 MiB.
  void forget_bytes();

 private:
  trace::Region region_from(std::uint64_t base);
  std::optional<MappedAssembly> loaded_assembly(const Mapping& first, const Mapping& mapping,
                                                std::uint64_t address);

  const ProcessMemory& memory_;
  std::string root_;  ///< Of the process, as `maps` spells it. Empty unless it is in a chroot.
  std::string maps_;
  std::vector<Mapping> mappings_;
  std::deque<std::string> fetched_;
  std::size_t fetched_bytes_ = 0;
};

}  // namespace poolwatch::dotnet::memory
