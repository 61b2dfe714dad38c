#include <iostream>
#include <memory>

#include "commands/command.hpp"
#include "serve.hpp"

namespace poolwatch::program {
namespace {

constexpr const char* settings_footer =
    "Each flag is also a variable, such as POOLWATCH_MIN_THREADS, and a key of the file, such as\n"
    "min_threads under [pool]. Flags beat variables, which beat the file. Times read 500ms or 20s.";

int check_config(const config::Sources& sources) {
  const config::Config loaded = config::load(sources);
  for (const std::string& warning : loaded.warnings) std::cerr << "poolwatch: warning: " << warning << '\n';
  print_whole(config::to_toml(with_automatic_limits(loaded)));
  check_files(loaded);
  return 0;
}

}  // namespace

Command serve_command() {
  const auto sources = std::make_shared<config::Sources>();
  return {"serve",
          "Run the daemon",
          setting_options(*sources, [](const std::string& table) { return table != "attach"; }),
          settings_footer,
          {{0, "It was told to stop"}, {1, "It could not start, or work outlasted --shutdown-grace"}},
          {{"Serve on a pool that starves as that of .NET does", "poolwatch serve --policy dotnet"}},
          [sources] { return serve(*sources); }};
}

Command check_config_command() {
  const auto sources = std::make_shared<config::Sources>();
  return {"check-config",
          "Check the settings and print them as TOML",
          setting_options(*sources, [](const std::string&) { return true; }),
          settings_footer,
          {{0, "The settings are right"}, {2, "One is wrong"}},
          {{"Check a file before a reload", "poolwatch check-config --config /etc/poolwatch/poolwatch.toml"}},
          [sources] { return check_config(*sources); }};
}

}  // namespace poolwatch::program
