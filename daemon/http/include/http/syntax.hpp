#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace poolwatch::serving {

/// Returns what precedes the separator, or all if there is none, and leaves in `text` what follows it.
std::string_view take_until(char separator, std::string_view& text);

bool equal_ignoring_case(std::string_view a, std::string_view b);

/// Whether it can be a method or a header's name.
bool is_token(std::string_view text);

/// Whether it can be the value of a Host header.
bool is_host_and_port(std::string_view text);

/// Undoes percent-encoding. Text with a stray "%" was plainly never encoded, and stays as it is.
std::string decode_path(std::string_view text);
/// The decoded value of the first parameter of that name. "+" is a space, and a stray "%" is itself.
std::optional<std::string> find_query_parameter(std::string_view query, std::string_view name);

}  // namespace poolwatch::serving
