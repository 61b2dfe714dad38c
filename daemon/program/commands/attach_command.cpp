#include <memory>

#include "attach.hpp"
#include "commands/command.hpp"

namespace poolwatch::program {

Command attach_command() {
  const auto sources = std::make_shared<config::Sources>();
  std::vector<Option> options = setting_options(*sources, config::is_for_attach);
  for (Option& option : options) {
    if (option.names == "--process-id") option.names.insert(0, "-p,");
    if (option.names == "--name") option.names.insert(0, "-n,");
  }
  return {"attach",
          "Run the daemon for .NET processes",
          options,
          "With neither -p nor -n, it watches every .NET process, as they come and go. Each flag is also a\n"
          "variable, such as POOLWATCH_INTERVAL, and a key of the file, such as interval under [attach].",
          {{0, "It was told to stop"}, {1, "It could not start"}},
          {{"Watch a service through its restarts, and keep a recording",
            "poolwatch attach -n Shop --state-dir recording"}},
          [sources] { return attach(*sources); }};
}

}  // namespace poolwatch::program
