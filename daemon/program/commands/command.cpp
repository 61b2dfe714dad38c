#include "commands/command.hpp"

#include <unistd.h>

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
                       flag.placeholder == "BOOL"});
  }
  return options;
}

Option text_option(std::string names, std::string placeholder, const std::string& help, std::string& value) {
  return {std::move(names), std::move(placeholder), value.empty() ? help : help + " [" + value + "]", &value};
}

Option library_code_option(std::vector<std::string>& patterns) {
  return {"--library-code", "PATTERN", "A path or a function's prefix that is not your own code", &patterns};
}

}  // namespace poolwatch::program
