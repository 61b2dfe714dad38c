#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::text {

/// With an escape such as \xff for each byte that is not UTF-8, since one would fail a whole scrape or JSON
/// document.
std::string valid_utf8(std::string_view text);

/// For a sentence, a log or a terminal: one line, with escapes such as \n for whatever would move the cursor.
std::string printable(std::string_view text);

/// Without the blanks around it.
std::string trimmed(std::string_view text);

/// Trimmed and in lower case: the form in which choices are compared.
std::string normalized(std::string_view text);

/// As "1 worker" or "2 workers".
std::string counted(std::int64_t count, std::string_view noun);

/// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace poolwatch::text
