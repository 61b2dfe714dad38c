#pragma once

#include <string>
#include <string_view>

namespace poolwatch::native {

/// A symbol as C++ spells it, or else as it is.
std::string demangled(const char* symbol);

/// A function's qualified name, with no result, parameters or template arguments, and "lambda" for a lambda.
/// It takes the spellings of the demangler and of std::source_location.
std::string short_function_name(std::string_view name);

/// Whether the short name belongs to the language, to poolwatch, or to a library that only runs users' code.
bool is_library_function(std::string_view short_name);

/// The short name of a user's lambda among the template arguments in a demangled name; empty if none.
std::string users_lambda_in(std::string_view name);

std::string without_folder(std::string_view path);

}  // namespace poolwatch::native
