#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reference/completion.hpp"
#include "reference/options.hpp"

namespace poolwatch::program {
namespace {

constexpr std::string_view fish_start =
    R"sh(# Completion of poolwatch for fish: poolwatch completion fish | source

function __poolwatch_in --argument-names name
    set --local words (commandline -opc)
    test "$words[2]" = "$name"; and not contains -- -- $words
end

function __poolwatch_processes --argument-names column
    set --local program (commandline -opc)[1]
    $program ps 2>/dev/null | awk -v column=$column 'NR > 1 { print $column }'
end

function __poolwatch_other_command
    set --local words (commandline -opc)
    set --erase words[1..(contains --index -- -- $words)]
    complete --do-complete (string join ' ' -- (string escape -- $words) (commandline -ct))
end

complete -c poolwatch -f
complete -c poolwatch -n 'contains -- -- (commandline -opc)' -a '(__poolwatch_other_command)'
)sh";

std::string fish_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '\'';
}

std::string fish_action(const Option& option) {
  switch (value_kind(option)) {
    case ValueKind::choice: return fmt::format(" -f -a '{}'", fmt::join(option.choices, " "));
    case ValueKind::file: return " -F";
    case ValueKind::folder: return " -f -a '(__fish_complete_directories)'";
    case ValueKind::pid: return " -f -a '(__poolwatch_processes 1)'";
    case ValueKind::process_name: return " -f -a '(__poolwatch_processes 2)'";
    case ValueKind::text: return " -f";
    case ValueKind::none: break;
  }
  return "";
}

std::string fish_rules(const std::string& command, const std::vector<Option>& options) {
  std::string rules;
  for (const Option& option : with_standard_options(options)) {
    rules += fmt::format("complete -c poolwatch -n '__poolwatch_in \"{}\"'", command);
    const std::vector<std::string> names = spellings(option);
    for (const std::string& name : names)
      rules += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    if (!names.empty() && value_kind(option) != ValueKind::none) rules += " -r";
    rules += fmt::format("{} -d {}\n", fish_action(option), fish_quoted(option.help));
  }
  return rules;
}

}  // namespace

std::string fish_completion(const std::vector<Command>& commands) {
  std::string script = std::string(fish_start) + fish_rules("", {man_option()});
  for (const Command& command : commands) {
    script += fmt::format("\ncomplete -c poolwatch -n '__poolwatch_in \"\"' -a {} -d {}\n{}", command.name,
                          fish_quoted(command.help), fish_rules(command.name, command.options));
  }
  return script;
}

}  // namespace poolwatch::program
