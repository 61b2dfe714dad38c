#include <memory>

#include "commands/command.hpp"
#include "plan/command.hpp"

namespace poolwatch::program {

Command plan_command() {
  const auto given = std::make_shared<plan::CommandOptions>();
  return {"plan",
          "Find the minimum of threads that a service needs, and the traffic that breaks it",
          {{"--config", "FILE", "TOML file with the routes and their rates", &given->config_file},
           {"--p99", "TIME", "The latency that 99% of requests must meet, such as 500ms", &given->p99},
           with_choices({"--policy", "WORD", "dotnet, dotnet-framework or adaptive [dotnet]", &given->policy},
                        {"dotnet", "dotnet-framework", "adaptive"}),
           {"--processor-count", "N", "Of the machine to plan for [the file's, or this one's]",
            &given->processor_count},
           {"--json", "", "Print one JSON object", &given->json}},
          "",
          {{0, "A minimum meets the target"}, {1, "None does"}},
          {{"Find the minimum for a modelled service", "poolwatch plan --config shop.toml --p99 500ms"}},
          [given] { return plan::run_plan(*given); }};
}

}  // namespace poolwatch::program
