#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reference/completion.hpp"
#include "reference/options.hpp"

namespace poolwatch::program {
namespace {

constexpr std::string_view zsh_script = R"sh(#compdef poolwatch
# Completion of poolwatch for zsh. After compinit: source <(poolwatch completion zsh)

_poolwatch_processes() {{
  compadd -- ${{(f)"$($program ps 2>/dev/null | awk -v column=$1 'NR > 1 {{ print $column }}')"}}
}}

_poolwatch() {{
  local program=$words[1] dashes=$words[(i)--]
  if (( dashes < CURRENT )); then
    shift $dashes words
    (( CURRENT -= dashes ))
    _normal
    return
  fi
  if (( CURRENT == 2 )); then
    local -a subcommands=({names})
    _arguments{options} '1:command:{{_describe command subcommands}}'
    return
  fi
  shift words
  (( CURRENT-- ))
  case $words[1] in
{cases}  esac
}}

# From a folder of fpath, this file is itself the function.
if [[ $funcstack[1] == _poolwatch ]]; then _poolwatch "$@"; else compdef _poolwatch poolwatch; fi
)sh";

/// For a description inside single quotes, in which zsh gives brackets and colons a meaning.
std::string zsh_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == ':' || c == '\\') escaped += '\\';
    escaped += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  }
  return escaped;
}

std::string zsh_action(const Option& option) {
  switch (value_kind(option)) {
    case ValueKind::choice: return fmt::format("({})", fmt::join(option.choices, " "));
    case ValueKind::file: return "_files";
    case ValueKind::folder: return "_files -/";
    case ValueKind::pid: return "{_poolwatch_processes 1}";
    case ValueKind::process_name: return "{_poolwatch_processes 2}";
    case ValueKind::none:
    case ValueKind::text: break;
  }
  return " ";
}

/// The arguments of _arguments. Any option may be repeated, as the parser allows.
std::string zsh_specs(const std::vector<Option>& options) {
  std::string specs;
  for (const Option& option : with_standard_options(options)) {
    const bool has_value = value_kind(option) != ValueKind::none;
    const std::string value =
        has_value ? fmt::format(":{}:{}", zsh_escaped(option.placeholder), zsh_action(option)) : "";
    const std::vector<std::string> names = spellings(option);
    if (names.empty()) specs += fmt::format(" \\\n      '1{}'", value);
    for (const std::string& name : names) {
      const char* joint = name.starts_with("--") ? "=" : "+";
      specs += fmt::format(" \\\n      '*{}{}[{}]{}'", name, has_value ? joint : "", zsh_escaped(option.help),
                           value);
    }
  }
  return specs;
}

}  // namespace

std::string zsh_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("\n      '{}:{}'", command.name, zsh_escaped(command.help));
    cases += fmt::format("    {}) _arguments{} ;;\n", command.name, zsh_specs(command.options));
  }
  return fmt::format(zsh_script, fmt::arg("names", names), fmt::arg("options", zsh_specs({man_option()})),
                     fmt::arg("cases", cases));
}

}  // namespace poolwatch::program
