#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/stacks.hpp"
#include "trace/code_map.hpp"

namespace poolwatch::dotnet::trace {

/// Whose code a frame is, from the least likely to be what the user can change to the most.
enum class Author : std::uint8_t {
  runtime,
  web_framework,  ///< ASP.NET Core.
  generated,
  package,
  user,
};

struct Frame {
  Site site{};
  Author author = Author::runtime;
};

/// Turns the addresses of one process into methods and lines.
class Symbols {
 public:
  /// Gives the content of a file of that process, or nothing.
  using FileReader = std::function<std::optional<std::string>(const std::filesystem::path&)>;

  /// `packages` holds the file names of the assemblies that are neither the runtime's nor the user's.
  Symbols(CodeMap code, std::set<std::string> packages, FileReader read_file);

  bool knows(std::uint64_t address) const { return code_.method_at(address) != nullptr; }

  /// Leaves out the addresses that it does not know.
  std::vector<Frame> frames(const std::vector<std::uint64_t>& addresses);

  /// Frees the PDBs that frames() has read. The lines found in them are kept.
  void close_files() { pdbs_.clear(); }

 private:
  Frame look_up(const Method& method, std::uint64_t address);
  const std::string& pdb_of(const Module& module);

  CodeMap code_;
  std::set<std::string> packages_;
  FileReader read_file_;
  std::unordered_map<std::uint64_t, Frame> frames_;
  std::unordered_map<std::string, std::string> pdbs_;  ///< By the module's path; empty if it has none.
};

}  // namespace poolwatch::dotnet::trace
