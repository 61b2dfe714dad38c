#include "trace/symbols.hpp"

#include "names.hpp"
#include "text/text.hpp"
#include "trace/assembly.hpp"
#include "trace/pdb.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// After a deployment the files may be those of a newer build, whose lines would be wrong.
bool is_pdb_of(const Module& module, const std::optional<std::string>& pdb) try {
  return pdb && PortablePdb(*pdb).guid() == module.pdb_guid;
} catch (const FormatError&) {
  return false;
}

void add_from_il(Frame& frame, const Assembly& assembly, std::uint32_t token, std::uint32_t il_offset) {
  frame.is_in_endless_loop = assembly.is_in_endless_loop(token, il_offset);
  const StatementCall call = assembly.statement_call(token, il_offset);
  if (assembly.waits_for_mutex(token, il_offset)) frame.calls = HiddenCall::mutex;
  if (call == StatementCall::monitor_enter) frame.calls = HiddenCall::lock;
  if (call == StatementCall::native) frame.calls = HiddenCall::native;
}

}  // namespace

bool is_assembly_of(const Module& module, std::string_view assembly) try {
  return !module.pdb_guid.empty() && Assembly(assembly).pdb_guid() == module.pdb_guid;
} catch (const FormatError&) {
  return false;
}

Symbols::Symbols(ModuleFiles files, Authors authors, LibraryCode library_code)
    : files_(std::move(files)), authors_(std::move(authors)), library_code_(std::move(library_code)) {}

CodeMap& Symbols::change_code() {
  by_address_.clear();
  by_stack_.clear();
  handlers_by_callee_.clear();
  return code_;
}

void Symbols::forget(std::uint64_t start, std::uint32_t size) {
  if (code_.forget(start, size)) change_code();
}

std::shared_ptr<const Frames> Symbols::frames(const RawStack& stack) {
  // Running code is seen at a new address each time.
  constexpr std::size_t most_addresses = 20'000;
  constexpr std::size_t most_stacks = 500;
  if (by_address_.size() > most_addresses) by_address_.clear();
  if (by_stack_.size() > most_stacks) by_stack_.clear();

  std::shared_ptr<const Frames>& known = by_stack_[stack.hash];
  if (known) return known;
  Frames found;
  std::vector<const Method*> methods;
  for (const std::uint64_t address : stack.addresses) {
    const Method* method = code_.method_at(address);
    if (method == nullptr) continue;
    const auto [entry, is_new] = by_address_.try_emplace(address);
    if (is_new) entry->second = look_up(*method, address);
    found.push_back(entry->second);
    methods.push_back(method);
  }
  restore_hidden_frame(found, methods);
  return known = std::make_shared<const Frames>(std::move(found));
}

Frame Symbols::look_up(const Method& method, std::uint64_t address) {
  const Module* module = code_.module_of(method);
  if (method.is_dynamic) return {.site = {text::valid_utf8(method.name)}, .author = Author::generated};

  Frame frame{.site = {source_name(method.type, method.name)},
              // A trace that was cut short may name a method and not its module.
              .author = authors_.of(module != nullptr ? module->path : method.type),
              .is_async = method.name == "MoveNext" && method.type.find("+<") != std::string::npos};
  if (module == nullptr) return frame;
  if (method.name.empty()) frame.site.function = text::valid_utf8(file_name_of(module->path));
  if (frame.author < Author::package) return frame;

  std::string source_path;
  try {
    const OpenFiles& files = files_of(*module);
    frame.has_source = !files.pdb.empty();
    const auto il_offset = il_offset_at(method, address);
    if (il_offset) source_path = add_line(frame.site, files, method.token, *il_offset);
    if (il_offset && !files.assembly.empty())
      add_from_il(frame, Assembly(files.assembly), method.token, *il_offset);
  } catch (const FormatError&) {
    // A damaged file is as good as none.
  }
  if (library_code_.contains(source_path, method.type + '.' + method.name) ||
      library_code_.contains(module->path, frame.site.function)) {
    frame.author = Author::package;
  }
  frame.assembly = file_name_of(module->path);
  frame.source_path = std::move(source_path);
  return frame;
}

std::string Symbols::add_line(Site& site, const OpenFiles& files, std::uint32_t token,
                              std::uint32_t il_offset) {
  const auto found = files.pdb.empty() ? std::nullopt : PortablePdb(files.pdb).line_at(token, il_offset);
  if (!found) return "";
  site.file = text::valid_utf8(file_name_of(found->path));
  site.line = found->line;
  return found->path;
}

const Symbols::OpenFiles& Symbols::files_of(const Module& module) {
  if (const auto open = open_files_.find(module.id); open != open_files_.end()) return open->second;
  std::size_t open_bytes = 0;
  for (const auto& [id, open] : open_files_) open_bytes += open.pdb.size() + open.assembly.size();
  if (open_bytes > most_pdb_bytes) close_files();

  OpenFiles& files = open_files_[module.id];
  if (auto assembly = files_.assembly(module); assembly && is_assembly_of(module, *assembly))
    files.assembly = *std::move(assembly);
  auto pdb = files_.pdb(module);
  if (!is_pdb_of(module, pdb) && !files.assembly.empty()) pdb = embedded_pdb(files.assembly);
  if (is_pdb_of(module, pdb)) files.pdb = *std::move(pdb);
  return files;
}

}  // namespace poolwatch::dotnet::trace
