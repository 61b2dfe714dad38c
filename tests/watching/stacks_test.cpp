#include <gmock/gmock.h>

#include <map>
#include <string>

#include "scene.hpp"

namespace poolwatch::native {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

class CompiledWaits : public ::testing::TestWithParam<shop::Waits (*)()> {};

TEST_P(CompiledWaits, EachHasItsLineItsKindAndItsPeer) {
  using enum WaitKind;
  const std::map<std::string, WaitKind> kinds{
      {"sleep", sleep},    {"mutex", lock},      {"writer", lock},
      {"reader", lock},    {"future", task},     {"semaphore", permit},
      {"file lock", lock}, {"condition", other}, {"socket", socket},
      {"pipe", file},      {"old frames", file}, {"poll", socket},
      {"select", socket},  {"epoll", socket},    {"old frames, by pointer", file}};
  const shop::Waits waits = GetParam()();
  std::map<std::string, Scene> scenes;
  for (const auto& [name, wait] : waits) scenes[name].enter(wait);
  // So that the pauses after their first captures pass together.
  for (auto& [name, scene] : scenes) scene.capture_when([](const Stacks&) { return true; });

  for (const auto& [name, wait] : waits) {
    SCOPED_TRACE(name);
    Scene& scene = scenes.at(name);
    const WaitKind kind = kinds.at(name);
    // On its way it may sleep elsewhere for a moment, as in the allocator.
    const auto has_lasted = [&](const Stacks& stacks) {
      return kind == sleep ? stacks.groups[0].waits_for.has_value() : stacks.groups[0].blocked_for > 0s;
    };
    scene.capture_when(has_lasted);
    const StackGroup group = scene.group_of(1, kind);
    ASSERT_TRUE(group.site);
    EXPECT_EQ(group.site->file, "waits.cpp");
    EXPECT_EQ(group.site->line, wait.line);
    EXPECT_THAT(group.site->function, ::testing::StartsWith("shop::"));
    EXPECT_EQ(group.waits_for->peer, kind == socket ? scene.peer : "");
    EXPECT_EQ(group.waits_for->name, name == "file lock" ? scene.path : kind == file ? "pipe" : "");
    std::string functions;
    for (const Site& frame : group.frames) functions += frame.function + ' ';
    EXPECT_THAT(functions, HasSubstr("Scene::enter"));
    EXPECT_THAT(functions, Not(HasSubstr("shop::recurse")));
  }
}

INSTANTIATE_TEST_SUITE_P(Stacks, CompiledWaits,
                         ::testing::Values(shop::optimised, shop::unoptimised, shop::with_frame_pointers));

TEST(Stacks, TheSiteIsOutsideVendoredCodeAndWhatEachSourceCallsLibraryCode) {
  Scene scene;
  scene.run([&] { shop::call_through_libraries(scene.things); });
  EXPECT_EQ(scene.group_of(1, WaitKind::lock).site, (Site{"common::with_retries", "retry.cpp", 21}));

  const auto keeps_known_stacks = scene.source;
  for (const char* pattern : {"common::", "shop/common", "retry.*"}) {
    scene.source = make_probe_source(scene.probe, {{pattern}});
    EXPECT_EQ(scene.group_of(1, WaitKind::lock).site,
              (Site{"shop::call_through_libraries", "orders.cpp", 30}))
        << pattern;
  }
}

TEST(Stacks, AnInlinedFunctionHasItsOwnName) {
  Scene scene;
  scene.enter(shop::optimised().at("socket"));
  const StackGroup group = scene.group_of(1, WaitKind::socket);
  EXPECT_EQ(group.site->function, "shop::read_inlined");
  EXPECT_THAT(group.frames, Contains(Field(&Site::function, "shop::optimised::lambda")));
}

TEST(Stacks, WithNoDebugInformationTheSiteIsAFunction) {
  Scene scene;
  scene.enter(shop::without_lines().at("pipe"));
  EXPECT_EQ(scene.group_of(1, WaitKind::file).site, Site{.function = "shop::read_into_alloca"});
  for (int worker = 0; worker < 2; ++worker) scene.enter(shop::without_lines().at("mutex"));
  EXPECT_EQ(scene.group_of(2, WaitKind::lock).site, Site{.function = "shop::without_lines::lambda"});
}

TEST(Stacks, GroupsComeLargestFirstAndOnlyAQueueIsAConvoy) {
  Scene scene;
  for (const char* name : {"condition", "future", "condition", "future", "condition"}) {
    scene.enter(shop::optimised().at(name));
  }
  scene.run([&] {
    while (!scene.things.is_over) {
    }
  });
  const Stacks stacks = scene.capture_when([](const Stacks& seen) {
    return seen.groups.size() == 3 && seen.groups[0].count == 3 && seen.groups[0].waits_for &&
           seen.groups[1].count == 2 && seen.groups[1].waits_for;
  });
  EXPECT_TRUE(stacks.groups.at(0).is_convoy);
  EXPECT_EQ(stacks.groups.at(1).waits_for->kind, WaitKind::task);
  EXPECT_FALSE(stacks.groups.at(1).is_convoy);
  EXPECT_FALSE(stacks.groups.at(2).waits_for);
}

TEST(Stacks, PollingASilentSocketIsOneWaitUntilDataComes) {
  Scene scene;
  scene.enter(shop::optimised().at("poll"));
  scene.capture_when([](const Stacks& stacks) { return stacks.groups[0].blocked_for > 200ms; });
  ASSERT_EQ(write(scene.things.socket, "x", 1), 1);
  scene.capture_when(
      [](const Stacks& stacks) { return stacks.groups[0].waits_for && stacks.groups[0].blocked_for == 0s; });
}

TEST(Stacks, ALoopOfWaitsIsNotOneLongWait) {
  Scene scene;
  std::atomic<int> rounds = 0;
  scene.run([&] {
    for (; !scene.things.is_over; ++rounds) std::this_thread::sleep_for(5ms);
  });
  scene.group_of(1, WaitKind::sleep);
  const int first = rounds;
  ASSERT_TRUE(testing::eventually([&] { return rounds > first + 20; }));
  scene.capture_when(
      [](const Stacks& stacks) { return stacks.groups[0].waits_for && stacks.groups[0].blocked_for == 0s; });
}

TEST(Stacks, WithNoBusyWorkerThereAreNoGroups) {
  Scene scene;
  scene.probe.wrap([] {})();
  EXPECT_TRUE(scene.source->capture_stacks()->groups.empty());
}

}  // namespace
}  // namespace poolwatch::native
