#include "assembly/members.hpp"

namespace poolwatch::dotnet::trace {

std::string type_name(const Metadata& metadata, std::uint32_t type) {
  if (table_of(type) != Table::type_def && table_of(type) != Table::type_ref) return "";
  std::string name(metadata.name(type, column::type_namespace));
  if (!name.empty()) name += '.';
  return name.append(metadata.name(type, column::type_name));
}

Signature::Signature(Bytes blob) {
  enum : std::uint8_t { generic = 0x10, has_this = 0x20, explicit_this = 0x40 };
  enum : std::uint8_t { void_type = 0x01, required_modifier = 0x1F, optional_modifier = 0x20 };
  constexpr int most_modifiers = 16;

  const std::uint8_t convention = blob.u8();
  if (convention & generic) [[maybe_unused]]
    const Packed type_arguments(blob);
  arguments = Packed(blob).value;
  if ((convention & (has_this | explicit_this)) == has_this) ++arguments;

  std::uint8_t result = blob.u8();
  for (int seen = 0; result == required_modifier || result == optional_modifier; ++seen) {
    if (seen == most_modifiers) throw FormatError("a type has more than 16 modifiers");
    [[maybe_unused]] const Packed modifier(blob);
    result = blob.u8();
  }
  has_result = result != void_type;
}

Callee::Callee(const Metadata& metadata, std::uint32_t reference) : token(reference) {
  if (table_of(token) == Table::method_spec) token = metadata.cell(token, column::generic_method);
  if (table_of(token) == Table::method_def) {
    type = metadata.last_up_to(Table::type_def, column::type_methods, token);
    name = metadata.name(token, column::method_name);
    signature = metadata.blob(token, column::method_signature);
  } else if (table_of(token) == Table::member_ref) {
    type = metadata.cell(token, column::member_parent);
    name = metadata.name(token, column::member_name);
    signature = metadata.blob(token, column::member_signature);
  } else {
    throw FormatError("a token names no method");
  }
}

}  // namespace poolwatch::dotnet::trace
