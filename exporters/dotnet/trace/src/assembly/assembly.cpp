#include "trace/assembly.hpp"

#include <algorithm>
#include <utility>

#include "assembly/members.hpp"

namespace poolwatch::dotnet::trace {

Assembly::Assembly(PeImage image) : image_(std::move(image)), metadata_(image_.metadata()) {}

std::string Assembly::name() const {
  return std::string(metadata_.name(token_of(Table::assembly, 1), column::assembly_name));
}

std::string Assembly::informational_version() const {
  // The table is sorted by the row that an attribute belongs to, so those of the assembly are among the
  // first.
  constexpr std::uint32_t most_rows = 500;
  for (std::uint32_t row = 1; row <= std::min(metadata_.rows(Table::custom_attribute), most_rows); ++row) {
    const std::uint32_t attribute = token_of(Table::custom_attribute, row);
    if (table_of(metadata_.cell(attribute, column::attribute_parent)) != Table::assembly) continue;
    const Callee constructor(metadata_, metadata_.cell(attribute, column::attribute_constructor));
    if (type_name(metadata_, constructor.type) != "System.Reflection.AssemblyInformationalVersionAttribute")
      continue;
    Bytes value = metadata_.blob(attribute, column::attribute_value).at(2);
    return std::string(value.take(Packed(value).value));
  }
  return "";
}

std::uint32_t Assembly::type_of(std::uint32_t token) const {
  if (table_of(token) != Table::method_def || !metadata_.has(token))
    throw FormatError("a token names no method");
  return metadata_.last_up_to(Table::type_def, column::type_methods, token);
}

MethodName Assembly::name_of(std::uint32_t token) const {
  std::uint32_t type = type_of(token);
  std::string name = type_name(metadata_, type);
  for (;;) {
    const std::uint32_t nesting = metadata_.last_up_to(Table::nested_class, column::nested_type, type);
    if (row_of(nesting) == 0 || metadata_.cell(nesting, column::nested_type) != type) break;
    type = metadata_.cell(nesting, column::enclosing_type);
    name.insert(0, type_name(metadata_, type) + '+');
    if (name.size() > Metadata::longest_name) throw FormatError("a name is longer than 1,024 bytes");
  }
  return {std::move(name), std::string(metadata_.name(token, column::method_name))};
}

std::string Assembly::pdb_guid() const {
  constexpr std::size_t guid_bytes = 16;
  const auto entry = image_.debug_data(PeImage::DebugEntry::code_view);
  if (!entry) return "";
  Bytes data = entry->read(0, 4 + guid_bytes);
  return data.take(4) == "RSDS" ? std::string(data.take(guid_bytes)) : "";
}

}  // namespace poolwatch::dotnet::trace
