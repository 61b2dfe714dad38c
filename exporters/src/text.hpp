#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::exporters {

/// With U+FFFD for every byte that is not UTF-8, since one such byte fails a whole scrape or JSON document.
std::string valid_utf8(std::string_view text);

/// For a sentence, a log or a terminal: one line, with escapes such as \n for whatever would move the cursor.
std::string printable(std::string_view text);

/// In lower case, without the blanks around it: the form in which choices are compared.
std::string normalized(std::string_view text);

/// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace poolwatch::exporters
