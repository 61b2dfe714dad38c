#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/metadata.hpp"

/// What the tables say of a type or a method. Each function throws FormatError.
namespace poolwatch::dotnet::trace {

/// The columns that we read, from ECMA-335 II.22.
namespace column {
inline constexpr std::size_t type_flags = 0, type_name = 1, type_namespace = 2, type_base = 3,
                             type_methods = 5;
inline constexpr std::size_t field_name = 1;
inline constexpr std::size_t method_body = 0, method_code_flags = 1, method_flags = 2, method_name = 3;
inline constexpr std::size_t method_signature = 4;
inline constexpr std::size_t member_parent = 0, member_name = 1, member_signature = 2;
inline constexpr std::size_t attribute_parent = 0, attribute_constructor = 1, attribute_value = 2;
inline constexpr std::size_t assembly_name = 7;
inline constexpr std::size_t nested_type = 0, enclosing_type = 1;
inline constexpr std::size_t generic_method = 0;
}  // namespace column

/// With its namespace, and without the type that it may be nested in. Empty unless it is a TypeDef or
/// TypeRef.
std::string type_name(const Metadata& metadata, std::uint32_t type);

struct Signature {
  std::uint32_t arguments = 0;  ///< With `this`.
  bool has_result = false;

  explicit Signature(Bytes blob);
};

/// The method that an instruction or an attribute refers to, in this assembly or another.
struct Callee {
  std::uint32_t token = 0;  ///< A MethodDef or a MemberRef.
  std::uint32_t type = 0;
  std::string_view name{};
  Bytes signature{};

  Callee(const Metadata& metadata, std::uint32_t reference);
};

}  // namespace poolwatch::dotnet::trace
