#include "stacks/modules.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>

namespace poolwatch::native {
namespace {

std::uint64_t count_loads_and_unloads() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t /*size*/, void* result) {
        *static_cast<std::uint64_t*>(result) = first->dlpi_adds + first->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

/// In place of libdw's own, which would keep a descriptor of each module, and pass it to child processes.
int open_module(Dwfl_Module* module, void** /*user*/, const char* path, Dwarf_Addr /*base*/, char** /*name*/,
                Elf** elf) {
  // The program's link still leads to it after an upgrade has replaced the file.
  const int file =
      open(kind_of(module) == ModuleKind::program ? "/proc/self/exe" : path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  *elf = elf_begin(file, ELF_C_READ_MMAP_PRIVATE, nullptr);
  elf_cntl(*elf, ELF_C_FDREAD);
  close(file);
  return -1;
}

bool has_build_id_of(Dwfl_Module* module, int file) {
  const unsigned char* wanted = nullptr;
  GElf_Addr unused = 0;
  const int wanted_size = dwfl_module_build_id(module, &wanted, &unused);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(file, ELF_C_READ_MMAP, nullptr), &elf_end);
  const void* found = nullptr;
  return wanted_size > 0 && dwelf_elf_gnu_build_id(elf.get(), &found) == wanted_size &&
         std::equal(wanted, wanted + wanted_size, static_cast<const unsigned char*>(found));
}

/// In place of libdw's standard search, which may ask a debuginfod server over the network.
int open_debug_file(Dwfl_Module* module, void** user, const char* path, Dwarf_Addr base, const char* name,
                    const char* link, GElf_Word checksum, char** debug_name) {
  if (kind_of(module) == ModuleKind::system) return -1;
  int file = dwfl_build_id_find_debuginfo(module, user, path, base, name, link, checksum, debug_name);
  if (file >= 0) fcntl(file, F_SETFD, FD_CLOEXEC);
  if (file >= 0 || link == nullptr) return file;

  file = open(std::filesystem::path(path).replace_filename(link).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0 || has_build_id_of(module, file)) return file;
  close(file);
  return -1;
}

constexpr Dwfl_Callbacks module_callbacks{.find_elf = open_module,
                                          .find_debuginfo = open_debug_file,
                                          .section_address = nullptr,
                                          .debuginfo_path = nullptr};

}  // namespace

ModuleKind kind_of(Dwfl_Module* module) {
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  const std::filesystem::path path =
      dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
  if (const MemoryAddress entry = getauxval(AT_ENTRY); start <= entry && entry < end)
    return ModuleKind::program;
  const std::string folder = path.parent_path();
  const bool is_systems = folder.empty() || folder.ends_with("-linux-gnu") || folder == "/usr/lib" ||
                          folder == "/usr/lib64" || folder == "/lib" || folder == "/lib64";
  return is_systems ? ModuleKind::system : ModuleKind::other;
}

Modules::Modules()
    : loads_and_unloads_(count_loads_and_unloads()), session_(dwfl_begin(&module_callbacks), &dwfl_end) {
  if (!session_ || dwfl_linux_proc_report(session(), getpid()) != 0 ||
      dwfl_report_end(session(), nullptr, nullptr) != 0) {
    throw std::runtime_error("no stacks, since /proc/self/maps cannot be read");
  }
}

bool Modules::are_current() const { return loads_and_unloads_ == count_loads_and_unloads(); }

std::optional<Symbol> Modules::symbol_at(MemoryAddress address) const {
  GElf_Off offset = 0;
  GElf_Sym entry{};
  const char* name = dwfl_module_addrinfo(at(address), address, &offset, &entry, nullptr, nullptr, nullptr);
  // Failing a function, libdw offers the nearest label.
  if (name == nullptr || offset >= entry.st_size) return std::nullopt;
  return Symbol{name, address - offset, entry.st_size};
}

}  // namespace poolwatch::native
