#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "config/config.hpp"

/// The commands as the command line shows them. Only main.cpp knows the parser, which is slow to compile.
namespace poolwatch::program {

struct Option {
  using Store = std::function<void(const std::string&)>;

  std::string names{};  ///< As "-o,--output". With no dash, it is an argument that must be given.
  std::string placeholder{};
  std::string help{};
  /// A bool is a switch with no value. A vector takes the option several times; otherwise the last one
  /// counts.
  std::variant<bool*, int*, double*, std::string*, std::vector<int>*, std::vector<std::string>*, Store>
      target{};
  std::string group = "Options";
  bool joins = false;                  ///< Repeating it adds to its value, after a comma.
  bool is_switch = false;              ///< With no value, it stands for "true".
  std::vector<std::string> choices{};  ///< The values that a shell offers.
};

struct ExitCode {
  int code = 0;
  std::string meaning{};
};

struct Example {
  std::string purpose{};
  std::string line{};
};

/// The parser, --help, the completions and the man page are all made from these.
struct Command {
  std::string name{};
  std::string help{};
  std::vector<Option> options{};
  std::string footer{};
  std::vector<ExitCode> exit_codes{};  ///< Besides 2 for a usage error.
  std::vector<Example> examples{};
  /// Owns what the options point to, and returns the exit code. std::invalid_argument is a usage error.
  std::function<int()> run{};
  /// If it takes another program's command line, where the arguments after `--` go, just as they are.
  std::vector<std::string>* rest = nullptr;
};

/// --config, and a flag for each setting of the tables that `takes_table` accepts. It also puts the
/// environment into `sources`.
std::vector<Option> setting_options(config::Sources& sources,
                                    const std::function<bool(const std::string&)>& takes_table);

/// An option whose help ends in its default, if it has one.
Option text_option(std::string names, std::string placeholder, const std::string& help, std::string& value);
Option library_code_option(std::vector<std::string>& patterns);
Option with_choices(Option option, std::vector<std::string> choices);
/// It goes before any command, and has no target.
Option man_option();

/// What ends the command's --help.
std::string help_footer(const Command& command);
/// Throws std::runtime_error if standard output does not take it.
void print_whole(const std::string& text);

/// In the order of --help.
std::vector<Command> all_commands();

Command completion_command();
Command serve_command();
Command check_config_command();
Command check_command();
Command plan_command();
Command attach_command();
Command relieve_command();
Command ps_command();
Command status_command();
Command stacks_command();
Command explain_command();
Command monitor_command();
Command collect_command();
Command report_command();

}  // namespace poolwatch::program
