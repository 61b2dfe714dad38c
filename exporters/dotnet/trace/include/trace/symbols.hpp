#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/library_code.hpp"
#include "trace/authors.hpp"
#include "trace/code_map.hpp"
#include "trace/frame.hpp"

namespace poolwatch::dotnet::trace {

/// Where the files of a module come from. Each gives a file's content, or nothing. One of another build is
/// recognised and not used.
struct ModuleFiles {
  std::function<std::optional<std::string>(const Module&)> pdb{};
  std::function<std::optional<std::string>(const Module&)> assembly{};
};

/// Whether this is the file of the very build that the module was loaded from.
bool is_assembly_of(const Module& module, std::string_view assembly);

/// Turns the addresses of one process into methods and lines.
class Symbols {
 public:
  Symbols(ModuleFiles files, Authors authors, LibraryCode library_code);

  const CodeMap& code() const { return code_; }
  /// To be changed. The frames that were looked up so far are forgotten.
  CodeMap& change_code();
  /// Other code has been put at these addresses.
  void forget(std::uint64_t start, std::uint32_t size);

  /// Leaves out the addresses that it does not know. Equal stacks share their frames.
  std::shared_ptr<const Frames> frames(const RawStack& stack);

  /// The one method of the module that serves the route with this template, if there is one.
  std::optional<Site> handler_of(const std::string& route, const Module& module);
  const Authors& authors() const { return authors_; }

  /// Frees the files that have been read. What was found in them is kept.
  void close_files() { open_files_.clear(); }

 private:
  /// Empty where the module has none.
  struct OpenFiles {
    std::string pdb{};
    std::string assembly{};
  };

  Frame look_up(const Method& method, std::uint64_t address);
  const OpenFiles& files_of(const Module& module);

  ModuleFiles files_;
  Authors authors_;
  LibraryCode library_code_;
  CodeMap code_;
  std::unordered_map<std::uint64_t, Frame> by_address_;
  std::unordered_map<std::size_t, std::shared_ptr<const Frames>> by_stack_;  ///< By RawStack::hash.
  std::unordered_map<std::uint64_t, OpenFiles> open_files_;                  ///< By the module's id.
};

}  // namespace poolwatch::dotnet::trace
