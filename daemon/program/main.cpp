#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "config/config.hpp"
#include "serve.hpp"
#include "terminal/commands.hpp"

namespace poolwatch::program {
namespace {

constexpr int failure = 1;
constexpr int usage_error = 2;
constexpr const char* version = "poolwatch " POOLWATCH_VERSION;

config::Variables read_environment() {
  config::Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

/// After `--admin-token=$UNSET`, CLI11 would take the next flag for the value.
std::string require_value(const std::string& value) {
  return value.empty() || value.starts_with("--") ? "its value is missing" : "";
}

int check_config(const config::Sources& sources) {
  const config::Config loaded = config::load(sources);
  for (const std::string& warning : loaded.warnings) std::cerr << "poolwatch: warning: " << warning << '\n';
  if (!(std::cout << config::to_toml(loaded) << std::flush)) {
    throw std::runtime_error("cannot write the output");
  }
  check_files(loaded);
  return 0;
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", version);
    app_.require_subcommand(0, 1);
    app_.option_defaults()->take_last();
    app_.get_formatter()->column_width(36);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      return "poolwatch: " + std::string(error.what()) + "\nRun with --help for the choices.\n";
    });

    add_settings(add_command("serve", "Run the daemon", [this] { return serve(sources_); }));
    add_settings(add_command("check-config", "Check the settings and print them as TOML",
                             [this] { return check_config(sources_); }));
    add_terminal_commands();
  }

  int run(int count, char** arguments) {
    try {
      app_.parse(count, arguments);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : usage_error;
    }
    if (chosen_) return chosen_();
    std::cerr << app_.help();
    return usage_error;
  }

 private:
  CLI::App& add_command(const std::string& name, const std::string& help,
                        const std::function<int()>& action) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.set_version_flag("--version", version);
    command.callback([this, action] { chosen_ = action; });
    return command;
  }

  void add_settings(CLI::App& command) {
    command.add_option("--config", sources_.file, "TOML file to read")
        ->type_name("FILE")
        ->check(require_value);
    for (const config::Flag& flag : config::flags()) {
      const auto store = [this, name = flag.name](const std::string& value) { sources_.flags[name] = value; };
      CLI::Option* option = command.add_option_function<std::string>(flag.name, store, flag.help);
      option->type_name(flag.placeholder)->group("[" + flag.table + "]")->check(require_value);
      if (flag.is_list) option->join(',');
    }
    command.footer(
        "Each flag is also a variable, such as POOLWATCH_MIN_THREADS, and a key of the file, such as\n"
        "min_threads under [pool]. Flags beat variables, which beat the file. Times read 500ms or 20s.");
  }

  void add_terminal_commands() {
    CLI::App& status = add_command("status", "Print a running daemon's verdict",
                                   [this] { return terminal::run_status(status_); });
    add_text(status, "--url", "URL", status_.url, "The daemon's admin port");
    status.add_flag("--json", status_.json, "Print /api/status as it is");
    status.footer("Exits with 0 if no work waits, 1 if the pool is the bottleneck, 3 if there is no answer.");

    add_watch_options(add_command("monitor", "Show a running daemon's counters live",
                                  [this] { return terminal::run_monitor(collect_.watch); }));

    CLI::App& collect = add_command("collect", "Write a running daemon's counters to a file",
                                    [this] { return terminal::run_collect(collect_); });
    add_watch_options(collect);
    add_text(collect, "--format", "WORD", collect_.format, "csv or json");
    add_text(collect, "-o,--output", "FILE", collect_.output, "Gets the format's extension if it lacks it");
  }

  void add_watch_options(CLI::App& command) {
    terminal::WatchOptions& watch = collect_.watch;
    add_text(command, "--url", "URL", watch.url, "The daemon's admin port");
    command.add_option("--refresh-interval", watch.refresh_interval, "Time between readings [1]")
        ->type_name("SECONDS");
    add_text(command, "--duration", "TIME", watch.duration, "Stop after dd:hh:mm:ss, or a time such as 90s");
    add_text(command, "--counters", "LIST", watch.counters,
             "Only these, as System.Runtime[cpu-usage],Poolwatch");
    add_text(command, "--names", "WORD", watch.names, "Display names: net9 or legacy");
  }

  static void add_text(CLI::App& command, const std::string& name, const std::string& placeholder,
                       std::string& value, const std::string& help) {
    command.add_option(name, value, value.empty() ? help : help + " [" + value + "]")->type_name(placeholder);
  }

  CLI::App app_{POOLWATCH_DESCRIPTION, "poolwatch"};
  std::function<int()> chosen_;
  config::Sources sources_{.environment = read_environment()};
  terminal::StatusOptions status_;
  terminal::CollectOptions collect_;
};

int report(const std::exception& error, int exit_code) {
  std::cerr << "poolwatch: " << error.what() << '\n';
  return exit_code;
}

}  // namespace
}  // namespace poolwatch::program

int main(int count, char** arguments) {
  using namespace poolwatch::program;
  try {
    return CommandLine().run(count, arguments);
  } catch (const std::invalid_argument& error) {
    return report(error, usage_error);
  } catch (const std::exception& error) {
    return report(error, failure);
  }
}
