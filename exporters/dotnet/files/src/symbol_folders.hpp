#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trace/symbols.hpp"

namespace poolwatch::dotnet::files {

/// The PDBs and assemblies that the user has brought. The paths in a trace are those of another machine, so a
/// module's files are found by the id of its build.
class SymbolFolders {
 public:
  static constexpr std::size_t most_files = 200'000;

  /// Looks into `beside`, and into the others with their subfolders. Throws FileError.
  SymbolFolders(const std::filesystem::path& beside, const std::vector<std::filesystem::path>& folders);

  /// They use this object.
  trace::ModuleFiles module_files();
  /// By the deps.json of this program, if it is here.
  trace::Authors authors(const std::string& program) const;
  /// The names of modules for which there is a PDB here, but of another build.
  const std::vector<std::string>& mismatches() const { return mismatches_; }

 private:
  void add(const std::filesystem::path& file);
  std::optional<std::string> find_pdb(const trace::Module& module);
  std::optional<std::string> find_assembly(const trace::Module& module) const;

  std::multimap<std::string, std::filesystem::path> by_name_;  ///< In lower case.
  std::optional<std::map<std::string, std::filesystem::path>> pdbs_by_id_;
  std::size_t files_seen_ = 0;
  std::vector<std::string> mismatches_;
};

}  // namespace poolwatch::dotnet::files
