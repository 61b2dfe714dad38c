#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/bytes.hpp"

/// The payloads of EventSource's events, which describe themselves.
namespace poolwatch::dotnet::trace {

struct Field {
  std::uint32_t type = 0;  ///< A System.TypeCode.
  std::string name{};
};

/// From an event's metadata. A struct is replaced by its members, which is how it lies in the payload.
std::vector<Field> read_fields(Bytes& metadata);

/// These give nothing if there is no such field of that type, or if one of an unknown size comes before it.
std::optional<std::string> text_field(const std::vector<Field>& fields, Bytes payload, std::string_view name);
std::optional<double> double_field(const std::vector<Field>& fields, Bytes payload, std::string_view name);

}  // namespace poolwatch::dotnet::trace
