#pragma once

#include <string>
#include <string_view>

namespace poolwatch::serving {

/// Returns what precedes the separator, or all if there is none, and leaves in `text` what follows it.
std::string_view take_until(char separator, std::string_view& text);

bool equal_ignoring_case(std::string_view a, std::string_view b);

/// Whether it can be a method or a header's name.
bool is_token(std::string_view text);

/// Both undo percent-encoding, and in a query "+" is a space. Text with a stray "%" was plainly never
/// encoded, and stays as it is.
std::string decode_path(std::string_view text);
std::string decode_query(std::string_view text);

}  // namespace poolwatch::serving
