// What the process does to a pool: it forks, runs out of address space, or gets other processors.
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <fstream>
#include <functional>
#include <tuple>

#include "fixtures.hpp"

namespace poolwatch::testing {
namespace {

/// The wait status of a forked child that exits with what `body` returns.
int status_of_child(const std::function<int()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // A hang is the fault that is looked for.
    _exit(body());
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

bool blames_the_fork(const std::function<void()>& use) try {
  use();
  return false;
} catch (const std::logic_error& error) {
  return std::string_view(error.what()).find("fork()") != std::string_view::npos;
}

TEST(Fork, TheChildIsToldThatThePoolIsNotItsOwnAndMayDestroyIt) {
  Gate gate;
  auto pool = std::make_unique<ThreadPool>();
  const Task<> pending = pool->run([&] { gate.wait(); });
  ASSERT_TRUE(eventually([&] { return pool->stats().blocked == 1; }));
  const std::function<void()> uses[] = {[&] { pool->post([] {}); },     [&] { pool->run([] {}); },
                                        [&] { pool->run_long([] {}); }, [&] { pool->lane("new"); },
                                        [&] { pool->stats(); },         [&] { pool->set_max_threads(9); },
                                        [&] { pending.wait(); },        [&] { pool->shutdown(); }};
  const auto count_silent_uses = [&] {
    const auto silent = std::ranges::count_if(uses, std::not_fn(blames_the_fork));
    pool.reset();
    return static_cast<int>(silent);
  };
  EXPECT_EQ(status_of_child(count_silent_uses), 0);
  gate.open();
  EXPECT_TRUE(pending.wait_for(patience));
}

TEST(Fork, AWorkerThatForksIsNoWorkerInTheChild) {
  ThreadPool pool;
  const auto spawn = [&] { return blames_the_fork([&] { pool.post_local([] {}); }) ? 0 : 1; };
  EXPECT_EQ(pool.run([&] { return status_of_child(spawn); }).get(), 0);
}

// The sanitizers allow no thread after a fork, and map far more than any limit.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
TEST(Fork, TheChildCanMakeAPoolOfItsOwn) {
  ThreadPool parents;
  parents.run([] {}).get();
  EXPECT_EQ(status_of_child([] { return ThreadPool().run([] { return 0; }).get(); }), 0);
}

// The child gives up root, which could simply raise the worker's priority again.
TEST(InheritedThreadState, AWorkerHasThePoolsPriorityAndNotItsSubmitters) {
  const auto priority = [] { return std::pair(getpriority(PRIO_PROCESS, 0), sched_getscheduler(0)); };
  const auto submit_with_low_priority = [&] {
    constexpr uid_t nobody = 65534;
    if (getuid() == 0) std::ignore = setuid(nobody);
    ThreadPool pool;
    const auto makers = priority();
    setpriority(PRIO_PROCESS, 0, 19);
    const sched_param none{};
    sched_setscheduler(0, SCHED_BATCH, &none);
    return pool.run(priority).get() == makers ? 0 : 1;
  };
  EXPECT_EQ(status_of_child(submit_with_low_priority), 0);
}

TEST(AddressSpace, StacksLeaveRoomForTheHeap) {
  const auto fill_with_stacks = [] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * getpagesize() + (56 << 20);  // Too little for an arena of malloc's.
    const rlimit limit{bytes, bytes};
    setrlimit(RLIMIT_AS, &limit);

    Gate gate;
    ThreadPool pool({.on_event = [](const Event&) {}, .stack_size = 1 << 20});
    for (int item = 0; item < 200; ++item) pool.post([&] { gate.wait(); });
    const bool is_full = eventually([&] { return pool.stats().thread_start_failures > 0; });
    const std::unique_ptr<char[]> block(new (std::nothrow) char[16 << 20]);
    gate.open();
    return is_full && block ? 0 : 1;
  };
  EXPECT_EQ(status_of_child(fill_with_stacks), 0);
}
#endif

TEST(InheritedThreadState, AWorkerTakesNothingFromTheSubmitterThatStartsIt) {
  const auto traits = [] {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    return std::tuple(CPU_COUNT(&cpus), sigismember(&blocked, SIGUSR1), std::fegetround());
  };
  ThreadPool pool;
  const std::jthread submitter([&, makers = traits()] {
    cpu_set_t one_cpu{};
    CPU_SET(sched_getcpu(), &one_cpu);
    sched_setaffinity(0, sizeof one_cpu, &one_cpu);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::fesetround(FE_UPWARD);
    EXPECT_EQ(pool.run(traits).get(), makers);
    EXPECT_EQ(pool.run_long(traits).get(), makers);
  });
}

struct ChangingQuota final : os::Platform {
  os::ProcessorCount processor_count() override { return {count, "cgroup", is_readable}; }
  std::atomic<int> count = 2;
  std::atomic<bool> is_readable = true;
};

TEST(Quota, ADefaultMinimumFollowsItAndAChosenOneStays) {
  const auto quota = std::make_shared<ChangingQuota>();
  auto by_default = pool_with({}, {.platform = quota, .has_monitor = false});
  auto chosen = pool_with({.min_threads = 2}, {.platform = quota, .has_monitor = false});
  quota->count = 6;
  quota->is_readable = false;
  EXPECT_FALSE(by_default.refresh_processor_count());
  quota->is_readable = true;
  EXPECT_TRUE(by_default.refresh_processor_count() && chosen.refresh_processor_count());
  EXPECT_EQ(by_default.stats().min_threads, 6);
  EXPECT_EQ(chosen.stats().min_threads, 2);
  EXPECT_EQ(chosen.stats().processor_count, 6);
}

}  // namespace
}  // namespace poolwatch::testing
