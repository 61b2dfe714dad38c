#include <gmock/gmock.h>
#include <sys/prctl.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "scene.hpp"

namespace poolwatch::native {
namespace {

using namespace std::chrono_literals;

int descriptors_that_a_child_would_inherit() {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    count += fcntl(std::stoi(entry.path().filename()), F_GETFD) == 0 ? 1 : 0;
  }
  return count;
}

TEST(Capturing, NeverWakesAWorkerAndLeavesNothingToAChildProcess) {
  Scene scene;
  const int inherited = descriptors_that_a_child_would_inherit();
  scene.enter(shop::optimised().at("select"));  // Any signal would end it.
  scene.capture_when([](const Stacks& stacks) { return stacks.groups[0].blocked_for > 100ms; });
  EXPECT_EQ(scene.source->observe(Depth::sample).completed, 0);
  EXPECT_EQ(descriptors_that_a_child_would_inherit(), inherited);
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    EXPECT_FALSE(std::filesystem::equivalent(entry.path(), "/proc/self/exe", closed));
  }
}

TEST(Capturing, GoesOnWhileThreadsComeAndGo) {
  Scene scene;
  scene.enter(shop::optimised().at("mutex"));
  const Site site = scene.group_of(1, WaitKind::lock).site.value();
  const std::jthread starter([&](const std::stop_token& stop) {
    while (!stop.stop_requested())
      std::thread(scene.probe.wrap([] { std::this_thread::sleep_for(50us); })).join();
  });
  for (int capture = 0; capture < 200; ++capture) {
    // A new source has no pause to wait out.
    const Stacks stacks = make_probe_source(scene.probe)->capture_stacks().value();
    ASSERT_THAT(stacks.groups, ::testing::Contains(::testing::Field(&StackGroup::site, site)));
  }
}

[[noreturn]] void capture_after_a_change_of_user() {
  constexpr uid_t nobody = 65'534;
  if (geteuid() == 0 && setuid(nobody) != 0) std::abort();
  prctl(PR_SET_DUMPABLE, 0);
  const Probe probe;
  const auto source = make_probe_source(probe);
  try {
    probe.wrap([&] { source->capture_stacks(); })();
  } catch (const std::runtime_error& error) {
    std::cerr << error.what();
  }
  std::_Exit(0);
}

TEST(Capturing, SaysWhatToDoInAProcessThatIsNotDumpable) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(capture_after_a_change_of_user(), ::testing::ExitedWithCode(0), "PR_SET_DUMPABLE");
}

}  // namespace
}  // namespace poolwatch::native
