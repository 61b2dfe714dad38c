#include "stacks/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <optional>

#include "stacks/function_names.hpp"

namespace poolwatch::native {
namespace {

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

template <class Matches>
std::optional<Dwarf_Die> last_child(Dwarf_Die parent, Matches matches) {
  std::optional<Dwarf_Die> found;
  Dwarf_Die child{};
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (matches(child)) found = child;
  }
  return found;
}

std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Dwarf_Addr address) {
  Dwarf_Die unit{};
  if (dwarf_addrdie(dwarf, address, &unit) != nullptr) return unit;
  // clang writes no index of addresses.
  for (Dwarf_CU* last = nullptr;
       dwarf_get_units(dwarf, last, &last, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) > 0) return unit;
  }
  return std::nullopt;
}

Dwarf_Die declaration_of(Dwarf_Die function) {
  Dwarf_Attribute link{};
  for (const unsigned name : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    if (dwarf_attr(&function, name, &link) != nullptr) dwarf_formref_die(&link, &function);
  }
  return function;
}

/// A function that is local to its file has no linkage name, so its scopes are found from the unit down.
std::string qualified_name(Dwarf_Die function) {
  Dwarf_Attribute attribute{};
  if (const char* symbol =
          dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute))) {
    return demangled(symbol);
  }
  Dwarf_Die declaration = declaration_of(function);
  const Dwarf_Off wanted = dwarf_dieoffset(&declaration);
  const auto begins_by_then = [wanted](Dwarf_Die& entry) { return dwarf_dieoffset(&entry) <= wanted; };
  Dwarf_Die unit{};
  if (dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr) return {};

  std::string scopes;
  for (auto scope = last_child(unit, begins_by_then); scope && dwarf_dieoffset(&*scope) != wanted;
       scope = last_child(*scope, begins_by_then)) {
    const int tag = dwarf_tag(&*scope);
    const std::string name = text_or_empty(dwarf_diename(&*scope));
    if (tag == DW_TAG_subprogram) {
      scopes = short_function_name(qualified_name(*scope)) + "::";
    } else if (!name.empty()) {
      scopes += name + "::";
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
      scopes += "{lambda}::";
    }
  }
  return scopes + text_or_empty(dwarf_diename(&declaration));
}

}  // namespace

std::vector<SourceLine> DebugInfo::lines_at(Dwfl_Module* module, MemoryAddress address) {
  Dwarf_Addr bias = 0;
  Dwarf* const dwarf = dwfl_module_getdwarf(module, &bias);
  auto unit = dwarf == nullptr ? std::nullopt : unit_at(dwarf, address - bias);
  Dwarf_Line* const row = unit ? dwarf_getsrc_die(&*unit, address - bias) : nullptr;
  Dwarf_Files* files = nullptr;
  if (row == nullptr || dwarf_getsrcfiles(&*unit, &files, nullptr) != 0) return {};

  std::vector<SourceLine> lines{{.path = text_or_empty(dwarf_linesrc(row, nullptr, nullptr))}};
  dwarf_lineno(row, &lines.back().line);
  for (Dwarf_Die& function : inlined_at(*unit, address - bias)) {
    lines.back().function = qualified_name(function);
    const char* path = dwarf_filesrc(files, number_in(function, DW_AT_call_file), nullptr, nullptr);
    lines.push_back(
        {.path = text_or_empty(path), .line = static_cast<int>(number_in(function, DW_AT_call_line))});
  }
  return lines;
}

std::vector<Dwarf_Die> DebugInfo::inlined_at(Dwarf_Die& unit, Dwarf_Addr address) {
  const auto [known, is_new] = functions_.try_emplace(unit.addr);
  std::vector<Dwarf_Die>& with_code = known->second;
  const auto add = [](Dwarf_Die* function, void* list) -> int {
    if (dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges)) {
      static_cast<std::vector<Dwarf_Die>*>(list)->push_back(*function);
    }
    return DWARF_CB_OK;
  };
  if (is_new) dwarf_getfuncs(&unit, add, &with_code, 0);

  const auto holds_address = [address](Dwarf_Die& entry) { return dwarf_haspc(&entry, address) > 0; };
  const auto outermost = std::ranges::find_if(with_code, holds_address);
  if (outermost == with_code.end()) return {};
  std::vector<Dwarf_Die> functions;
  for (std::optional scope = *outermost; scope; scope = last_child(*scope, holds_address)) {
    if (dwarf_tag(&*scope) == DW_TAG_inlined_subroutine) functions.insert(functions.begin(), *scope);
  }
  return functions;
}

}  // namespace poolwatch::native
