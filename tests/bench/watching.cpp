// What it costs to be watched: a Probe for each job, and stacks with 1,000 blocked workers.
// Prints "measure value" for each; with the argument `probe`, only for the first.

#include <oneapi/tbb/task_group.h>
#include <unistd.h>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <ctime>
#include <fstream>
#include <future>
#include <iostream>
#include <random>

#include "measures.hpp"
#include "native/probe_source.hpp"
#include "poolwatch/probe.hpp"

// Outside poolwatch's namespace, so that the stacks have a user's frame to find.
namespace {

using namespace poolwatch;
using namespace poolwatch::bench;
using namespace std::chrono_literals;

constexpr int jobs = 200'000;
constexpr int blocked_workers = 1000;

/// A probe that is read ten times a second, as an admin port reads it.
struct WatchedProbe {
  Probe probe;
  std::shared_ptr<Source> source = native::make_probe_source(probe);
  std::jthread sampler{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(100ms)) source->observe(Depth::sample);
  }};
};

/// `round` runs the jobs, and passes each through its argument.
template <class Round>
void compare_with_probe(const char* name, Round round) {
  const WatchedProbe watched;
  const auto bare = [&] { round([](auto job) { return job; }); };
  const auto probed = [&] { round([&](auto job) { return watched.probe.wrap(job); }); };
  const Nanoseconds added = median_of(21, [&] { return time_of(probed) - time_of(bare); }) / jobs;
  std::cout << name << ' ' << added.count() << std::endl;
}

void measure_probe() {
  compare_with_probe("probe_one_thread", [](auto wrap) {
    volatile int last = 0;
    for (int job = 0; job < jobs; ++job) wrap([&last, job] { last = job; })();
  });
  boost::asio::thread_pool pool(workers - 1);  // The posting thread needs a core too.
  compare_with_probe("probe_asio", [&](auto wrap) {
    Countdown done(jobs);
    for (int job = 0; job < jobs; ++job) boost::asio::post(pool, wrap([&done] { done.signal(); }));
    done.wait();
  });
  compare_with_probe("probe_tbb", [](auto wrap) {
    tbb::task_group group;
    for (int job = 0; job < jobs; ++job) group.run(wrap([] {}));
    group.wait();
  });
}

double resident_mebibytes() {
  double size = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> size >> resident_pages;
  return resident_pages * getpagesize() / (1 << 20);
}

double seconds_of_this_thread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

/// Captures twice a second, as an admin port does, while each worker waits for as long as `next_wait` says.
template <class NextWait>
void measure_stacks(const std::string& name, NextWait next_wait) {
  constexpr int captures = 16;
  constexpr auto period = 500ms;
  const Probe probe;
  const auto source = native::make_probe_source(probe);
  std::promise<void> end;
  const std::shared_future ended = end.get_future().share();
  std::vector<std::jthread> threads(blocked_workers);
  for (unsigned seed = 0; std::jthread & thread : threads) {
    thread = std::jthread([&, random = std::minstd_rand(++seed)]() mutable {
      while (probe.wrap([&] { return ended.wait_for(next_wait(random)); })() == std::future_status::timeout) {
      }
    });
  }

  const auto cost_of = [&](int count) {
    const double before = seconds_of_this_thread();
    for (int capture = 0; capture < count; ++capture) {
      std::this_thread::sleep_for(period);
      const StackGroup largest = source->capture_stacks().value().groups.at(0);
      if (!largest.site || largest.count < blocked_workers * 9 / 10)
        throw std::logic_error("workers were missed");
    }
    return seconds_of_this_thread() - before;
  };
  const double memory_before = resident_mebibytes();
  std::cout << name << "_first_ms " << cost_of(1) * 1e3 << '\n'
            << name << "_percent "
            << 100 * cost_of(captures) / std::chrono::duration<double>(captures * period).count() << '\n'
            << name << "_mib " << resident_mebibytes() - memory_before << std::endl;
  end.set_value();
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1 && arguments[1] == std::string_view("probe")) {
    measure_probe();
    return 0;
  }
  // First, while the heap has no freed memory that would hide their share.
  measure_stacks("stacks_changing", [](std::minstd_rand& random) {
    return std::chrono::duration<double>(std::exponential_distribution<>(5)(random));
  });
  measure_stacks("stacks_still", [](std::minstd_rand& /*unused*/) { return 1h; });
  measure_probe();
}
