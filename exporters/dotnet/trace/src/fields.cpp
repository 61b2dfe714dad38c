#include "fields.hpp"

namespace poolwatch::dotnet::trace {
namespace {

enum TypeCode : std::uint32_t {
  struct_code = 1,
  int32_code = 9,
  int64_code = 11,
  float_code = 13,
  double_code = 14,
  string_code = 18,
};

void append_fields(Bytes& metadata, std::vector<Field>& fields, int depth) {
  constexpr int deepest = 8;  // A counter's event has 2.
  if (depth > deepest) throw FormatError("an event's fields are nested more than 8 deep");
  for (std::uint32_t left = metadata.u32(); left > 0; --left) {
    const std::uint32_t type = metadata.u32();
    if (type == struct_code) {
      append_fields(metadata, fields, depth + 1);
      metadata.skip_text();
    } else {
      fields.push_back({type, metadata.text()});
    }
  }
}

std::optional<Bytes> seek_field(const std::vector<Field>& fields, Bytes payload, std::string_view name,
                                TypeCode type) {
  for (const Field& field : fields) {
    if (field.type == type && field.name == name) return payload;
    switch (field.type) {
      case int32_code:
      case float_code: payload.skip(4); break;
      case int64_code:
      case double_code: payload.skip(8); break;
      case string_code: payload.skip_text(); break;
      default: return std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Field> read_fields(Bytes& metadata) {
  std::vector<Field> fields;
  if (!metadata.empty()) append_fields(metadata, fields, 0);
  return fields;
}

std::optional<std::string> text_field(const std::vector<Field>& fields, Bytes payload,
                                      std::string_view name) {
  auto value = seek_field(fields, payload, name, string_code);
  return value ? std::optional(value->text()) : std::nullopt;
}

std::optional<double> double_field(const std::vector<Field>& fields, Bytes payload, std::string_view name) {
  auto value = seek_field(fields, payload, name, double_code);
  return value ? std::optional(value->read<double>()) : std::nullopt;
}

}  // namespace poolwatch::dotnet::trace
