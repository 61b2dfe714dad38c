#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reference/completion.hpp"
#include "reference/options.hpp"

namespace poolwatch::program {
namespace {

constexpr std::string_view bash_start =
    R"sh(# Completion of poolwatch for bash: source <(poolwatch completion bash)

# Not compgen -W, which would run what a process's name holds.
_poolwatch_offer() {
  local word
  for word; do
    printf -v word %q "$word"
    if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
  done
}

_poolwatch_paths() {
  compopt -o filenames
  mapfile -t COMPREPLY < <(compgen "$1" -- "$current")
}

_poolwatch_processes() {
  local found
  mapfile -t found < <("${COMP_WORDS[0]}" ps 2>/dev/null | awk -v column="$1" 'NR > 1 { print $column }')
  _poolwatch_offer "${found[@]}"
}

_poolwatch() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} at
  COMPREPLY=()
  for ((at = 2; at < COMP_CWORD; at++)); do
    [[ ${COMP_WORDS[at]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then
      _command_offset $((at + 1))
    elif ((at + 1 == COMP_CWORD)); then
      _poolwatch_paths -c
    else
      _poolwatch_paths -f
    fi
    return
  done
  # bash splits --option=value into three words.
  local after_equals=
  if [[ $current == = ]]; then
    current='' after_equals=yes
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]} after_equals=yes
  fi
  ((COMP_CWORD > 1)) || command=

  case $command in
)sh";

std::string bash_action(const Option& option) {
  switch (value_kind(option)) {
    case ValueKind::choice: return fmt::format("_poolwatch_offer {}", fmt::join(option.choices, " "));
    case ValueKind::file: return "_poolwatch_paths -f";
    case ValueKind::folder: return "_poolwatch_paths -d";
    case ValueKind::pid: return "_poolwatch_processes 1";
    case ValueKind::process_name: return "_poolwatch_processes 2";
    case ValueKind::none:
    case ValueKind::text: break;
  }
  return ":";
}

std::string bash_case(const std::string& command, const std::vector<Option>& options) {
  std::string values;
  std::string flags;
  std::string argument;
  for (const Option& option : with_standard_options(options)) {
    const std::vector<std::string> names = spellings(option);
    if (names.empty()) {
      argument = fmt::format("      [[ $current == -* ]] || {{ {}; return; }}\n", bash_action(option));
      continue;
    }
    flags += fmt::format(" {}", fmt::join(names, " "));
    if (value_kind(option) != ValueKind::none)
      values += fmt::format("        {}) {}; return ;;\n", fmt::join(names, " | "), bash_action(option));
  }
  if (!values.empty()) values = "      case $previous in\n" + values + "      esac\n";
  return fmt::format("    '{}')\n{}{}      [[ $after_equals ]] || _poolwatch_offer{} ;;\n", command, values,
                     argument, flags);
}

}  // namespace

std::string bash_completion(const std::vector<Command>& commands) {
  Option first{"command", "COMMAND"};
  std::string cases;
  for (const Command& command : commands) {
    first.choices.push_back(command.name);
    cases += bash_case(command.name, command.options);
  }
  return fmt::format("{}{}{}  esac\n}}\n\ncomplete -F _poolwatch poolwatch\n", bash_start,
                     bash_case("", {first, man_option()}), cases);
}

}  // namespace poolwatch::program
