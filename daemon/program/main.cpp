#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <span>

#include "commands/command.hpp"
#include "reference/man_page.hpp"
#include "terminal/messages.hpp"

namespace poolwatch::program {
namespace {

constexpr int failure = 1;
constexpr int usage_error = 2;
constexpr const char* version = "poolwatch " POOLWATCH_VERSION;

/// After `--admin-token=$UNSET`, CLI11 would take the next flag for the value.
std::string require_value(const std::string& value) {
  return value.empty() || value.starts_with("--") ? "its value is missing" : "";
}

/// Adds one option, in the way that suits the type of its target.
struct OptionAdder {
  CLI::App& parser;
  const Option& option;

  CLI::Option* operator()(bool* value) const { return parser.add_flag(option.names, *value, option.help); }
  CLI::Option* operator()(const Option::Store& store) const {
    if (option.is_switch) {
      const auto store_or_true = [store](const std::string& value) { store(value.empty() ? "true" : value); };
      return parser.add_option_function<std::string>(option.names, store_or_true, option.help)
          ->type_name("[BOOL]")
          ->expected(0, 1);
    }
    CLI::Option* added =
        with_value(parser.add_option_function<std::string>(option.names, store, option.help));
    return option.joins ? added->join(',') : added;
  }
  template <class Value>
  CLI::Option* operator()(Value* value) const {
    return with_value(parser.add_option(option.names, *value, option.help));
  }
  template <class Value>
  CLI::Option* operator()(std::vector<Value>* values) const {
    return with_value(parser.add_option(option.names, *values, option.help))
        ->take_all()
        ->allow_extra_args(false);
  }

  CLI::Option* with_value(CLI::Option* added) const {
    return added->type_name(option.placeholder)->check(require_value);
  }
};

/// Gives what follows `--` to the command that takes it. Returns how many arguments are left to parse.
int split_off_rest(const std::vector<Command>& commands, std::span<char*> arguments) {
  const auto dashes = std::ranges::find(arguments, std::string_view("--"));
  for (const Command& command : commands) {
    if (command.rest == nullptr || dashes == arguments.end() || command.name != arguments[1]) continue;
    command.rest->assign(std::next(dashes), arguments.end());
    return static_cast<int>(dashes - arguments.begin());
  }
  return static_cast<int>(arguments.size());
}

/// It does not ask the parser, since the parser's own errors must be JSON too.
bool asks_for_json(std::span<char*> arguments) {
  const auto dashes = std::ranges::find(arguments, std::string_view("--"));
  return std::find(arguments.begin(), dashes, std::string_view("--json")) != dashes;
}

int run_command_line(int count, char** arguments) {
  const std::span<char*> given(arguments, static_cast<std::size_t>(count));
  const bool is_json = asks_for_json(given);
  if (is_json) terminal::give_messages_as_json();

  CLI::App app(POOLWATCH_DESCRIPTION, "poolwatch");
  app.set_version_flag("--version", version);
  app.require_subcommand(0, 1);
  app.option_defaults()->take_last();
  app.get_formatter()->column_width(36);
  const CLI::Option* wants_man_page = app.add_flag(man_option().names)->description(man_option().help);

  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.help);
    parser.set_version_flag("--version", version);
    parser.footer(help_footer(command));
    for (const Option& option : command.options) {
      std::visit(OptionAdder{parser, option}, option.target)
          ->group(option.group)
          ->required(!option.names.starts_with('-'));
    }
  }

  try {
    app.parse(split_off_rest(commands, given), arguments);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    terminal::tell_error(error.what());
    if (!is_json) std::cerr << "Run with --help for the choices.\n";
    return usage_error;
  }
  if (wants_man_page->count() > 0) {
    print_whole(man_page(commands, version));
    return 0;
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run();
  }
  std::cerr << app.help();
  return usage_error;
}

int report(const std::exception& error, int exit_code) {
  terminal::tell_error(error.what());
  return exit_code;
}

}  // namespace
}  // namespace poolwatch::program

int main(int count, char** arguments) {
  using namespace poolwatch::program;
  try {
    return run_command_line(count, arguments);
  } catch (const std::invalid_argument& error) {
    return report(error, usage_error);
  } catch (const std::exception& error) {
    return report(error, failure);
  }
}
