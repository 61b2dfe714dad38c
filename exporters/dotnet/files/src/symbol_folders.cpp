#include "symbol_folders.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/explain.hpp"
#include "proc/proc.hpp"
#include "text/text.hpp"
#include "trace/pdb.hpp"

namespace poolwatch::dotnet::files {
namespace {

namespace fs = std::filesystem;

/// Empty if it is no portable PDB.
std::string id_of_pdb(const std::optional<std::string>& pdb) try {
  return pdb ? std::string(trace::PortablePdb(*pdb).guid()) : "";
} catch (const trace::FormatError&) {
  return "";
}

std::string name_key(const trace::Module& module, const char* extension) {
  return fs::path(text::normalized(trace::file_name_of(module.path))).replace_extension(extension);
}

}  // namespace

SymbolFolders::SymbolFolders(const fs::path& beside, const std::vector<fs::path>& folders) {
  std::error_code error;
  for (const fs::path& folder : folders) {
    if (is_regular_file(folder, error)) {
      add(folder);
      continue;
    }
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
    for (; entry != end(entry) && files_seen_ <= most_files; entry.increment(error)) add(*entry);
    const std::string shown = text::printable(folder.native());
    if (error) throw FileError(fmt::format("--symbols {}: {}", shown, error.message()));
    if (files_seen_ > most_files)
      throw FileError(
          fmt::format("--symbols {} holds over {} files. Give the build's own folder", shown, most_files));
  }
  for (fs::directory_iterator entry(beside, error); entry != end(entry) && files_seen_ <= most_files;
       entry.increment(error))
    add(*entry);
}

void SymbolFolders::add(const fs::path& file) {
  ++files_seen_;
  const std::string name = text::normalized(file.filename().native());
  if (name.ends_with(".pdb") || name.ends_with(".dll") || name.ends_with(".deps.json"))
    by_name_.emplace(name, file);
}

trace::ModuleFiles SymbolFolders::module_files() {
  return {.pdb = [this](const trace::Module& module) { return find_pdb(module); },
          .assembly = [this](const trace::Module& module) { return find_assembly(module); }};
}

std::optional<std::string> SymbolFolders::find_pdb(const trace::Module& module) {
  if (!pdbs_by_id_) {
    pdbs_by_id_.emplace();
    for (const auto& [name, file] : by_name_) {
      if (name.ends_with(".pdb"))
        pdbs_by_id_->emplace(id_of_pdb(proc::read_file(file, trace::most_pdb_bytes)), file);
    }
    pdbs_by_id_->erase("");
  }
  const auto found = pdbs_by_id_->find(module.pdb_guid);
  if (found != pdbs_by_id_->end()) return proc::read_file(found->second, trace::most_pdb_bytes);
  const std::string name = text::printable(trace::file_name_of(module.path));
  if (by_name_.contains(name_key(module, ".pdb")) && std::ranges::count(mismatches_, name) == 0)
    mismatches_.push_back(name);
  return std::nullopt;
}

std::optional<std::string> SymbolFolders::find_assembly(const trace::Module& module) const {
  const auto [first, last] = by_name_.equal_range(name_key(module, ".dll"));
  for (auto entry = first; entry != last; ++entry) {
    auto assembly = proc::read_file(entry->second, trace::most_pdb_bytes);
    if (assembly && trace::is_assembly_of(module, *assembly)) return assembly;
  }
  return std::nullopt;
}

trace::Authors SymbolFolders::authors(const std::string& program) const {
  const auto found = by_name_.find(text::normalized(program) + ".deps.json");
  return trace::Authors(found == by_name_.end() ? "" : proc::read_file(found->second).value_or(""));
}

}  // namespace poolwatch::dotnet::files
