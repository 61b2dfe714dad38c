#include "steps.hpp"

#include <fmt/core.h>

#include "kinds.hpp"
#include "spelling.hpp"

namespace poolwatch::config {
namespace {

using Action = Step::Action;

constexpr TimeSpan step_time{std::chrono::seconds(0), std::chrono::minutes(1)};

/// A step is known by which of these keys it has.
Choice<Action> actions() {
  using enum Action;
  return {{{"compute", compute},
           {"sleep", sleep},
           {"await", await},
           {"lock", lock},
           {"permit", permit},
           {"call", call}}};
}

Choice<WaitStyle> waits() {
  return {{{"await", WaitStyle::await}, {"declared", WaitStyle::declared}, {"hidden", WaitStyle::hidden}}};
}

bool holds_something(Action action) { return action == Action::lock || action == Action::permit; }
bool names_something(Action action) { return holds_something(action) || action == Action::call; }

Action action_of(const Table& table) {
  std::vector<std::string> keys;
  std::vector<Action> given;
  for (const auto& [key, action] : actions().choices) {
    keys.emplace_back(key);
    if (table.find(key)) given.push_back(action);
  }
  const std::string choices = one_of(keys);
  keys.insert(keys.end(), {"hold", "wait"});
  table.allow_only(keys);
  if (given.size() != 1) table.fail("a step must have exactly one of " + choices);
  return given.front();
}

std::string read_name(const Input& input) {
  std::string name = input.string().value_or("");
  if (name.empty()) input.refuse("a name in quotes");
  return name;
}

template <class Definitions>
void require_defined(const Input& input, const Definitions& definitions, std::string_view table) {
  const std::string name = read_name(input);
  if (definitions.contains(name)) return;
  std::vector<std::string> names;
  names.reserve(definitions.size());
  for (const auto& definition : definitions) names.push_back(definition.first);
  input.fail(fmt::format("{} is not defined under {}{}", quote(name), table,
                         names.empty() ? "" : "; " + suggest(name, names)));
}

}  // namespace

Step read_step(const Table& table, const Service& service) {
  Step step{.action = action_of(table)};
  const std::string key(actions().name(step.action));
  const Input value = *table.find(key);
  if (!names_something(step.action)) {
    table.allow_only({key});
    step.duration = step_time.read(value);
    return step;
  }

  step.name = read_name(value);
  if (step.action == Action::permit) require_defined(value, service.permits, "[permits]");
  if (holds_something(step.action)) {
    step.duration = step_time.read(table.require("hold", step_time.expected()));
    step.wait = WaitStyle::hidden;
  } else {
    table.allow_only({key, "wait"});
    require_defined(value, service.upstreams, "[upstream.NAME]");
    step.wait = WaitStyle::await;
  }
  if (const auto wait = table.find("wait")) step.wait = waits().read(*wait);
  return step;
}

std::string write_step(const Step& step) {
  const std::string_view key = actions().name(step.action);
  const std::string duration = TimeSpan::write(step.duration);
  if (!names_something(step.action)) return fmt::format("{{ {} = {} }}", key, duration);
  return fmt::format("{{ {} = {}{}, wait = {} }}", key, quote(step.name),
                     holds_something(step.action) ? ", hold = " + duration : "", waits().write(step.wait));
}

}  // namespace poolwatch::config
