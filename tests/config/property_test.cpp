#include <rapidcheck.h>

#include <cstdlib>

#include "loading.hpp"

namespace poolwatch::config {
namespace {

template <class Property>
void expect_always(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", /*overwrite=*/0);
  EXPECT_TRUE(rc::check(property));
}

int between(int min, int max) { return *rc::gen::resize(100, rc::gen::inRange(min, max + 1)); }

/// Rich in what TOML must escape.
std::string awkward_text() {
  const auto piece =
      rc::gen::element<std::string>("a", "\"", "'", "\\", "\n", "\t", "\x7f", "#", ".", "]", "é", "😀", " ");
  std::string text = "x";
  for (const std::string& part : *rc::gen::resize(8, rc::gen::container<std::vector<std::string>>(piece))) {
    text += part;
  }
  return text + "x";
}

StepTime any_time() {
  const int median = between(0, 60'000'000);
  const int p99 = median == 0 || between(0, 1) == 0 ? median : between(median, 60'000'000);
  return {std::chrono::microseconds(median), std::chrono::microseconds(p99)};
}

Step any_step(const std::string& name) {
  using Action = Step::Action;
  Step step{.action = static_cast<Step::Action>(between(0, 5)), .chance = between(0, 7) / 7.0};
  if (step.action != Action::call) step.time = any_time();
  if (step.action >= Action::lock) step.name = name;
  if (step.action >= Action::await) step.wait = static_cast<WaitStyle>(between(0, 2));
  if (step.action == Action::sleep) step.wait = WaitStyle::hidden;
  return step;
}

Config any_config() {
  Config config;
  Options& pool = config.server.pool;
  pool.policy = static_cast<Policy>(between(0, 2));
  pool.min_threads = between(1, 32'767);
  pool.max_threads = between(pool.min_threads, 32'767);
  pool.idle_timeout = std::chrono::milliseconds(between(1, 86'400'000));
  config.server.labels["note"] = awkward_text();

  const std::string name = awkward_text();
  config.service.permits[name] = between(1, 1'000'000);
  config.service.upstreams[name] = {"http://[::1]:81/a?b=c", std::chrono::seconds(between(1, 7'200))};
  if (between(0, 1) == 0) config.service.upstreams[name].latency = any_time();
  for (int routes = between(0, 3); routes > 0; --routes) {
    RouteModel& route =
        config.service.routes.emplace_back(RouteModel{.path = "/" + std::to_string(routes) + "/{id}"});
    route.options.timeout = std::chrono::milliseconds(between(0, 2) * 500);
    route.rate = between(0, 3'000'000) / 3.0;
    for (int steps = between(0, 4); steps > 0; --steps) route.steps.push_back(any_step(name));
  }
  return config;
}

TEST(ConfigProperty, WhatIsPrintedLoadsToTheSameConfig) {
  expect_always([] {
    const Config config = any_config();
    const Config again = load_text(to_toml(config));
    RC_ASSERT(to_toml(again) == to_toml(config));
    RC_ASSERT(again.server.pool.idle_timeout.count() == config.server.pool.idle_timeout.count());
    RC_ASSERT(again.server.labels == config.server.labels);
    RC_ASSERT(again.service.permits == config.service.permits);
    for (std::size_t i = 0; i < config.service.routes.size(); ++i) {
      const bool same_steps = again.service.routes.at(i).steps == config.service.routes[i].steps;
      RC_ASSERT(same_steps);
      RC_ASSERT(again.service.routes[i].rate == config.service.routes[i].rate);
    }
  });
}

TEST(ConfigProperty, AFlagAndItsVariableAgree) {
  expect_always([] {
    const std::string flag = flags().at(between(0, static_cast<int>(flags().size()) - 1)).name;
    std::string variable = "POOLWATCH_";
    for (const char c : flag.substr(2)) variable += c == '-' ? '_' : static_cast<char>(std::toupper(c));
    const std::string value =
        std::to_string(between(0, 2'000)) + *rc::gen::element<std::string>("", "ms", "s", "x");

    const auto outcome = [](const Sources& sources) -> std::string {
      try {
        return to_toml(load(sources));
      } catch (const Error&) {
        return "refused";
      }
    };
    RC_ASSERT(outcome({.flags = {{flag, value}}}) == outcome({.environment = {{variable, value}}}));
  });
}

TEST(ConfigProperty, ADamagedFileLoadsOrIsRefusedInOneLineThatNamesIt) {
  expect_always([] {
    std::string text = to_toml(any_config());
    for (int edits = between(1, 3); edits > 0; --edits) {
      const int position = between(0, static_cast<int>(text.size()) - 1);
      text.replace(position, between(0, 3), between(0, 1), static_cast<char>(between(0, 255)));
    }
    const std::string message = refusal(text);
    RC_ASSERT(message == "(accepted)" || message.find("test.toml:") != std::string::npos);
    RC_ASSERT(message.find('\n') == std::string::npos);
  });
}

}  // namespace
}  // namespace poolwatch::config
