#include "trace/symbols.hpp"

#include "text/text.hpp"
#include "trace/pdb.hpp"

namespace poolwatch::dotnet::trace {
namespace {

Author author_of(const std::string& assembly, const std::set<std::string>& packages) {
  if (assembly.starts_with("Microsoft.AspNetCore.")) return Author::web_framework;
  if (assembly.starts_with("System.") || assembly.starts_with("Microsoft.")) return Author::runtime;
  return packages.contains(assembly) ? Author::package : Author::user;
}

/// After a deployment the files may be those of a newer build, whose lines would be wrong.
bool is_pdb_of(const Module& module, const std::string& pdb) try {
  return PortablePdb(pdb).guid() == module.pdb_guid;
} catch (const FormatError&) {
  return false;
}

}  // namespace

Symbols::Symbols(CodeMap code, std::set<std::string> packages, FileReader read_file)
    : code_(std::move(code)), packages_(std::move(packages)), read_file_(std::move(read_file)) {
  code_.finish();
}

std::vector<Frame> Symbols::frames(const std::vector<std::uint64_t>& addresses) {
  constexpr std::size_t most_kept = 20'000;  // Running code is seen at a new address each time.
  if (frames_.size() > most_kept) frames_.clear();

  std::vector<Frame> found;
  for (const std::uint64_t address : addresses) {
    const Method* method = code_.method_at(address);
    if (method == nullptr) continue;
    const auto [entry, is_new] = frames_.try_emplace(address);
    if (is_new) entry->second = look_up(*method, address);
    found.push_back(entry->second);
  }
  return found;
}

Frame Symbols::look_up(const Method& method, std::uint64_t address) {
  Frame frame{.site = {.function = written_name(method)}, .author = Author::generated};
  const Module* module = code_.module_of(method);
  if (method.is_dynamic || module == nullptr) return frame;
  frame.author = author_of(std::filesystem::path(module->path).filename(), packages_);
  if (frame.author < Author::package) return frame;

  try {
    const std::string& pdb = pdb_of(*module);
    if (pdb.empty()) return frame;
    const auto il_offset = il_offset_at(method, address);
    if (const auto found = PortablePdb(pdb).line_at(method.token, il_offset.value_or(0))) {
      frame.site.file = text::valid_utf8(found->path.substr(found->path.find_last_of("/\\") + 1));
      frame.site.line = found->line;
    }
    return frame;
  } catch (const FormatError&) {
    return frame;  // A damaged PDB is as good as none.
  }
}

const std::string& Symbols::pdb_of(const Module& module) {
  const auto [entry, is_new] = pdbs_.try_emplace(module.path);
  if (!is_new) return entry->second;

  auto pdb = read_file_(std::filesystem::path(module.path).replace_extension(".pdb"));
  if (!pdb || !is_pdb_of(module, *pdb)) {
    const auto assembly = read_file_(module.path);
    pdb = assembly ? embedded_pdb(*assembly) : std::nullopt;
  }
  if (pdb && is_pdb_of(module, *pdb)) entry->second = std::move(*pdb);
  return entry->second;
}

}  // namespace poolwatch::dotnet::trace
