#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/library_code.hpp"
#include "trace/authors.hpp"
#include "trace/code_map.hpp"
#include "trace/frame.hpp"

namespace poolwatch::dotnet::trace {

class Assembly;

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

  /// Leaves out the addresses that it does not know. Equal stacks share their frames. Where the JIT has
  /// removed the frame of a handler or of a loop's body, it is put back if only one statement can have made
  /// the call.
  std::shared_ptr<const Frames> frames(const RawStack& stack);

  /// Where the handler of the route with this template calls the function `callee`. With no line if it has
  /// several such calls or none, and nothing if the assemblies do not show one handler.
  std::optional<Frame> handler_of(const std::string& route, const std::string& callee);
  /// The templates of the routes that the user's assemblies show.
  std::set<std::string> routes();

  /// Frees the files that have been read. What was found in them is kept.
  void close_files() { open_files_.clear(); }

 private:
  /// Empty where the module has none.
  struct OpenFiles {
    std::string pdb{};
    std::string assembly{};
  };

  Frame look_up(const Method& method, std::uint64_t address);
  /// Valid until the next call.
  const OpenFiles& files_of(const Module& module);
  /// Returns the source file's whole path. Empty if the line is unknown.
  static std::string add_line(Site& site, const OpenFiles& files, std::uint32_t token,
                              std::uint32_t il_offset);

  using ChooseMethods = std::function<std::vector<std::uint32_t>(const Assembly&)>;
  void restore_hidden_frame(Frames& frames, const std::vector<const Method*>& methods);
  /// The statements of the chosen methods that may have called `callee` and left no frame.
  Frames hidden_callers(const Module& module, const ChooseMethods& choose, const std::string& callee);
  /// In all of the user's modules. It stops once it has several.
  Frames hidden_callers(const ChooseMethods& choose, const std::string& callee);

  ModuleFiles files_;
  Authors authors_;
  LibraryCode library_code_;
  CodeMap code_;
  std::unordered_map<std::string, Frames> handlers_by_callee_;
  std::unordered_map<std::uint64_t, Frame> by_address_;
  std::unordered_map<std::size_t, std::shared_ptr<const Frames>> by_stack_;  ///< By RawStack::hash.
  std::unordered_map<std::uint64_t, OpenFiles> open_files_;                  ///< By the module's id.
};

}  // namespace poolwatch::dotnet::trace
