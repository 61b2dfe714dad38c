#include <memory>

#include "commands/command.hpp"
#include "relieve.hpp"

namespace poolwatch::program {

Command relieve_command() {
  const auto given = std::make_shared<RelieveOptions>();
  return {"relieve",
          "End starvation in a running .NET process, for a while",
          {{"-p,--process-id", "PID", "The process", &given->pids},
           {"-n,--name", "NAME", "The one process of this name", &given->names},
           text_option("--for", "TIME", "Put the minimum back after this long", given->length),
           {"--max-threads", "N", "The highest minimum to set [5000, or less if its limits are near]",
            &given->max_threads},
           {"--library-code", "PATTERN", "A path or a function's prefix that is not your own code",
            &given->library_code},
           {"--save-hook", "FILE", "Only write the assembly, for DOTNET_STARTUP_HOOKS", &given->hook_file}},
          "It loads a small assembly into the process, which manages the pool's minimum while this command "
          "runs.",
          {{0, "The minimum is back"}, {3, "It cannot be done"}},
          {{"Buy half an hour in which to deploy a fix", "poolwatch relieve -n Shop --for 30m"}},
          [given] { return relieve(*given); }};
}

}  // namespace poolwatch::program
