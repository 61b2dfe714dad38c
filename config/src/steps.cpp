#include "steps.hpp"

#include <fmt/format.h>

#include "kinds.hpp"
#include "spelling.hpp"
#include "step_time.hpp"

namespace poolwatch::config {
namespace {

using Action = Step::Action;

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
  keys.insert(keys.end(), {"hold", "wait", "chance"});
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

WaitStyle default_wait(Action action) {
  return action == Action::sleep || holds_something(action) ? WaitStyle::hidden : WaitStyle::await;
}

bool may_choose_wait(Action action) { return action == Action::await || names_something(action); }

double read_chance(const Input& input) {
  const auto chance = input.real();
  if (!(chance >= 0.0 && chance <= 1.0)) input.refuse("a number from 0 to 1, such as 0.05 for 5%");
  return *chance;
}

}  // namespace

Step read_step(const Table& table, const Service& service) {
  const Action action = action_of(table);
  const std::string key(actions().name(action));
  std::vector<std::string> known{key, "chance"};
  if (holds_something(action)) known.emplace_back("hold");
  if (may_choose_wait(action)) known.emplace_back("wait");
  table.allow_only(known);

  Step step{.action = action, .wait = default_wait(action)};
  const Input value = *table.find(key);
  if (names_something(action)) step.name = read_name(value);
  if (action == Action::permit) require_defined(value, service.permits, "[permits]");
  if (action == Action::call) {
    require_defined(value, service.upstreams, "[upstream.NAME]");
  } else {
    step.time = read_step_time(table, holds_something(action) ? "hold" : key);
  }
  if (const auto wait = table.find("wait")) step.wait = waits().read(*wait);
  if (const auto chance = table.find("chance")) step.chance = read_chance(*chance);
  return step;
}

std::string write_step(const Step& step) {
  const bool is_named = names_something(step.action);
  std::string text = fmt::format("{{ {} = {}", actions().name(step.action),
                                 is_named ? quote(step.name) : write_step_time(step.time));
  if (holds_something(step.action)) text += ", hold = " + write_step_time(step.time);
  if (is_named || step.wait != default_wait(step.action)) text += ", wait = " + waits().write(step.wait);
  if (step.chance != 1) text += fmt::format(", chance = {}", step.chance);
  return text + " }";
}

}  // namespace poolwatch::config
