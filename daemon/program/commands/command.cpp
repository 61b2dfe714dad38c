#include "commands/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace poolwatch::program {
namespace {

config::Variables read_environment() {
  config::Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

}  // namespace

std::vector<Option> setting_options(config::Sources& sources,
                                    const std::function<bool(const std::string&)>& takes_table) {
  sources.environment = read_environment();
  std::vector<Option> options{{"--config", "FILE", "TOML file to read", &sources.file}};
  for (const config::Flag& flag : config::flags()) {
    if (!takes_table(flag.table)) continue;
    const auto store = [&sources, name = flag.name](const std::string& value) {
      sources.flags[name] = value;
    };
    options.push_back({flag.name, flag.placeholder, flag.help, store, "[" + flag.table + "]", flag.is_list,
                       flag.placeholder == "BOOL", flag.choices});
  }
  return options;
}

Option text_option(std::string names, std::string placeholder, const std::string& help, std::string& value) {
  return {std::move(names), std::move(placeholder), value.empty() ? help : help + " [" + value + "]", &value};
}

Option library_code_option(std::vector<std::string>& patterns) {
  return {"--library-code", "PATTERN", "A path or a function's prefix that is not your own code", &patterns};
}

Option with_choices(Option option, std::vector<std::string> choices) {
  option.choices = std::move(choices);
  return option;
}

Option man_option() { return {"--man", "", "Print the man page, for man -l -"}; }

std::string help_footer(const Command& command) {
  std::string text = command.footer.empty() ? "Exit codes:" : command.footer + "\n\nExit codes:";
  for (const auto& [code, meaning] : command.exit_codes) text += fmt::format("\n  {}  {}", code, meaning);
  text += "\n\nExamples:";
  for (const auto& [purpose, line] : command.examples) text += fmt::format("\n  # {}\n  {}", purpose, line);
  return text;
}

void print_whole(const std::string& text) {
  if (!(std::cout << text << std::flush)) throw std::runtime_error("cannot write the output");
}

std::vector<Command> all_commands() {
  return {
      ps_command(),       //
      attach_command(),   //
      status_command(),   //
      stacks_command(),   //
      relieve_command(),  //
      explain_command(),  //
      check_command(),    //
      monitor_command(),  //
      collect_command(),  //
      report_command(),   //
      plan_command(),     //
      serve_command(),    //
      check_config_command(), completion_command(),
  };
}

}  // namespace poolwatch::program
