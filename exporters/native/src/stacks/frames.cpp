#include "stacks/frames.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "stacks/function_names.hpp"

namespace poolwatch::native {
namespace {

bool is_library_file(std::string_view path) {
  static constexpr std::array<std::string_view, 7> folders{
      "/usr/include/",   "/usr/local/include/", "/usr/lib/",         "/include/c++/",
      "/include/boost/", "/libstdc++-v3/",      "include/poolwatch/"};
  return std::ranges::any_of(folders, [&](auto folder) { return path.find(folder) != path.npos; });
}

/// As "libpq.so.5+0x1b2c4", which is what addr2line takes.
std::string module_and_offset(Dwfl_Module* module, MemoryAddress address) {
  Dwarf_Addr bias = 0;
  const char* path = dwfl_module_info(module, nullptr, &bias, nullptr, nullptr, nullptr, nullptr, nullptr);
  dwfl_module_getelf(module, &bias);
  return fmt::format("{}+{:#x}", without_folder(path), address - bias);
}

Frame frame_of(const SourceLine& source) {
  Site site{.function = short_function_name(source.function)};
  const bool is_library = is_library_function(site.function) || is_library_file(source.path);
  if (source.line > 0) {
    site.file = without_folder(source.path);
    site.line = source.line;
  }
  return {site, is_library ? Ownership::library : Ownership::users_line, source.path};
}

Frame frame_with_no_line(const std::string& function, ModuleKind module) {
  Site site{.function = short_function_name(function)};
  if (module == ModuleKind::system) return {site, Ownership::library};
  if (is_library_function(site.function)) {
    // A user's lambda is mostly inlined into the template that calls it, such as std::function's.
    const std::string lambda = users_lambda_in(function);
    if (lambda.empty()) return {site, Ownership::library};
    site.function = lambda;
  }
  return {site, module == ModuleKind::program ? Ownership::program : Ownership::unknown_module};
}

}  // namespace

std::vector<Frame> frames_at(MemoryAddress address, const Modules& modules, DebugInfo& debug_info) {
  Dwfl_Module* const module = modules.at(address);
  if (module == nullptr) return {{.site = {.function = fmt::format("{:#x}", address)}}};
  const ModuleKind kind = kind_of(module);
  const auto symbol = modules.symbol_at(address);
  const std::string function = symbol ? demangled(symbol->name) : "";

  std::vector<Frame> frames;
  auto lines = kind == ModuleKind::system ? std::vector<SourceLine>() : debug_info.lines_at(module, address);
  if (lines.empty()) {
    frames.push_back(frame_with_no_line(function, kind));
  } else {
    lines.back().function = function;
    for (const SourceLine& line : lines) frames.push_back(frame_of(line));
  }
  if (!symbol) frames.back().site.function = module_and_offset(module, address);
  return frames;
}

std::string find_path_of_main(const Modules& modules, DebugInfo& debug_info) {
  Dwfl_Module* const program = modules.at(getauxval(AT_ENTRY));
  for (int index = 0, count = dwfl_module_getsymtab(program); index < count; ++index) {
    GElf_Sym entry{};
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(program, index, &entry, &address, nullptr, nullptr, nullptr);
    if (name == nullptr || std::string_view(name) != "main") continue;
    const auto lines = debug_info.lines_at(program, address);
    return lines.empty() ? "" : lines.back().path;
  }
  return {};
}

}  // namespace poolwatch::native
