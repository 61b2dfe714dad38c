#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/command.hpp"

/// What the completions and the man page need to know of an option.
namespace poolwatch::program {

/// What can be offered for an option's value. A switch has `none`, and `text` is whatever cannot be guessed.
enum class ValueKind : std::uint8_t { none, text, choice, file, folder, pid, process_name };

ValueKind value_kind(const Option& option);

/// As {"-o", "--output"}. Empty for an argument.
std::vector<std::string> spellings(const Option& option);

/// The command's options, and the two that the parser adds.
std::vector<Option> with_standard_options(std::vector<Option> options);

}  // namespace poolwatch::program
