#include "plan/command.hpp"

#include <fmt/core.h>

#include <iostream>
#include <stdexcept>

#include "plan/report.hpp"
#include "terminal/messages.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::plan {
namespace {

Duration read_target(const std::string& text) {
  using namespace std::chrono_literals;
  const auto target = text::parse_duration(text);
  if (!target || *target < 1ms || *target > 10min) {
    throw std::invalid_argument(fmt::format(
        R"(--p99 must be a duration with its unit, such as 500ms or 2s, from 1ms to 10m, not "{}")",
        text::printable(text)));
  }
  return *target;
}

/// Without the environment, which belongs to this machine and not to the one that is planned for.
config::Config load_config(const CommandOptions& options) {
  config::Sources sources{.file = options.config_file};
  if (!options.policy.empty()) sources.flags["--policy"] = options.policy;
  if (!options.processor_count.empty()) sources.flags["--processor-count"] = options.processor_count;
  config::Config loaded = config::load(sources);
  // `adaptive` is the daemon's default, so only the flag can ask for it here.
  Policy& policy = loaded.server.pool.policy;
  if (options.policy.empty() && policy == Policy::adaptive) policy = Policy::dotnet;
  return loaded;
}

}  // namespace

int run_plan(const CommandOptions& options) {
  if (options.config_file.empty() || options.p99.empty()) {
    throw std::invalid_argument("plan needs a model and a target, as in --config shop.toml --p99 500ms");
  }
  const Duration target = read_target(options.p99);
  const Model model = make_model(load_config(options), options.config_file);
  const Plan plan = make_plan(model, target);
  if (!(std::cout << (options.json ? to_json(plan) + "\n" : to_text(model, plan)) << std::flush)) {
    throw std::runtime_error("cannot write the output");
  }
  if (options.json && !plan.minimum) terminal::tell_error(why_no_minimum(model, plan));
  return plan.minimum ? 0 : 1;
}

}  // namespace poolwatch::plan
