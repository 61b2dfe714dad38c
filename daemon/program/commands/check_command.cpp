#include <memory>

#include "check/command.hpp"
#include "commands/command.hpp"

namespace poolwatch::program {

Command check_command() {
  const auto given = std::make_shared<check::CommandOptions>();
  return {"check",
          "Find the calls that block a .NET worker, in a test run or a running service",
          {{"--allow", "FILE", "Accept the findings that this file lists", &given->allow},
           {"--write-allow", "FILE", "Make this file list today's findings, and accept them",
            &given->write_allow},
           {"--json", "", "Print one JSON object, and the command's output on standard error", &given->json},
           {"--sarif", "FILE", "Also write the findings as SARIF 2.1.0", &given->sarif},
           library_code_option(given->library_code),
           {"-p,--process-id", "PID", "Watch this running process, in place of a command", &given->pids},
           {"-n,--name", "NAME", "Watch the running processes of this name", &given->names},
           {"--duration", "TIME", "How long to watch them, such as 60s", &given->duration}},
          "Give the command after two dashes. If it fails and no other code applies, check exits as it did.",
          {{0, "No call blocked"},
           {1, "There are findings"},
           {3, "Some may have been missed, or no .NET process ran"}},
          {{"Fail a build on a blocking call", "poolwatch check -- dotnet test --no-build"},
           {"Find the blocking calls of a load test", "poolwatch check -n Shop --duration 60s"}},
          [given] { return check::run_check(*given); },
          &given->command};
}

}  // namespace poolwatch::program
