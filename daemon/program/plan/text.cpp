#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/report.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::plan {
namespace {

using text::printable;
using text::spoken;

std::string written_target(const Plan& plan) {
  return text::written(std::chrono::duration_cast<std::chrono::microseconds>(plan.target));
}

std::string heading(const Model& model, const Plan& plan) {
  return fmt::format(
      "{} at {:g} requests a second, on {}, under the {} policy.\n"
      "Simulated: {} cold starts of {} each, with random arrivals. The p99 is over all requests.\n",
      text::counted(std::ssize(model.routes), "route"), model.rate(),
      text::counted(model.scenario.processors, "processor"), to_string(model.scenario.policy),
      plan.effort.runs, spoken(plan.effort.length));
}

std::string settings_to_paste(Policy policy, int minimum) {
  if (policy == Policy::adaptive) return fmt::format("  Under [pool]:  min_threads = {}\n", minimum);
  return fmt::format(
      R"(Use one of these:
  runtimeconfig.json  {{ "runtimeOptions": {{ "configProperties": {{ "System.Threading.ThreadPool.MinThreads": {0} }} }} }}
  The project file    <PropertyGroup><ThreadPoolMinThreads>{0}</ThreadPoolMinThreads></PropertyGroup>
  The environment     DOTNET_ThreadPool_ForceMinWorkerThreads={0:#x}    (.NET reads it as hexadecimal)
)",
      minimum);
}

std::string advice(const Model& model, const Plan& plan) {
  if (!plan.minimum) return why_no_minimum(model, plan) + "\n";
  const auto [least, advised] = *plan.minimum;
  const std::string target = written_target(plan);
  if (advised == model.scenario.processors) {
    return fmt::format("The default minimum of {} meets a p99 of {}. There is nothing to set.\n", advised,
                       target);
  }
  const std::string margin = advised == least ? "there is no room for a margin"
                                              : fmt::format("{} more is a margin of {}%", advised - least,
                                                            100 * (advised - least) / least);
  return fmt::format("Set the minimum to {}. The least that meets a p99 of {} is {}; {}.\n{}", advised,
                     target, least, margin, settings_to_paste(model.scenario.policy, advised));
}

std::string breaking_point(const Model& model, const Plan& plan) {
  const auto& [traffic, bottleneck] = plan.breaking;
  if (!bottleneck) return "It misses the target at any traffic.\n";
  std::string text = fmt::format(
      "With {} it breaks at {:.3g} times today's traffic ({:.0f} requests a second). What breaks first: "
      "{}.\n",
      plan.minimum ? fmt::format("a minimum of {}", plan.minimum->advised) : "the highest minimum", traffic,
      traffic * model.rate(), printable(bottleneck->name));
  const Capacity busiest = capacities_of(model).front();
  if (bottleneck->kind == Capacity::Kind::threads && busiest.kind != Capacity::Kind::threads) {
    text += fmt::format("A higher minimum carries more, but not {:.3g} times, at which {} is full.\n",
                        1 / busiest.use, printable(busiest.name));
  }
  return text;
}

std::string what_it_buys(const Saving& saving) {
  std::string workers = fmt::format("frees {:.1f} workers", saving.workers);
  if (!saving.is_simulated) return workers;
  return saving.minimum ? fmt::format("{}, and a minimum of {} will do", workers, saving.minimum->advised)
                        : workers + ", which is not enough";
}

std::string savings(const Model& model, const Plan& plan) {
  if (plan.savings.empty()) return "No step blocks a worker, so there is nothing more to await.\n";
  std::string text = "What awaiting one step would buy, best first (workers are means):\n";
  for (const Saving& saving : plan.savings) {
    const config::RouteModel& route = model.routes[saving.route];
    text += fmt::format("  {} ({}), step {}: {}\n      {}\n", printable(route.lane_name()),
                        route.options.origin, saving.step + 1,
                        printable(config::write_step(route.steps[saving.step])), what_it_buys(saving));
  }
  return text;
}

std::string omissions(const Model& model) {
  std::string text =
      "The model leaves out:\n"
      "  - bursts beyond those of random arrivals, retries, timeouts, and clients that give up;\n"
      "  - dependencies that slow down under load: each step's time is drawn on its own;\n"
      "  - start-up work such as JIT compilation, garbage collection, the memory of threads, and other "
      "processes.\n";
  if (!model.routes_without_rate.empty()) {
    text += printable(fmt::format("It gives no traffic to routes without a rate: {}.",
                                  fmt::join(model.routes_without_rate, ", "))) +
            "\n";
  }
  return text;
}

}  // namespace

std::string why_no_minimum(const Model& model, const Plan& plan) {
  const std::string opening = fmt::format("No minimum meets a p99 of {}", written_target(plan));
  const auto& bottleneck = plan.breaking.bottleneck;
  if (!bottleneck) return opening + ": the steps alone take longer than that, with no queueing at all.";
  const std::string name = bottleneck->kind == Capacity::Kind::threads
                               ? fmt::format("the maximum of {} threads", model.scenario.max_threads)
                               : printable(bottleneck->name);
  return fmt::format("{}: requests queue for {}, of which today's traffic needs {:.0f}%.", opening, name,
                     100 * bottleneck->use);
}

std::string to_text(const Model& model, const Plan& plan) {
  const std::string curve = "p99 against the minimum (logarithmic; | is the target):\n" + plot(model, plan);
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", heading(model, plan), advice(model, plan), curve,
                     breaking_point(model, plan), savings(model, plan), omissions(model));
}

}  // namespace poolwatch::plan
