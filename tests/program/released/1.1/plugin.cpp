// Uses the released interface of Admin, Probe and Resource, from a shared object that a host loads.
#undef NDEBUG
#include <prometheus/counter.h>
#include <prometheus/registry.h>

#include <cassert>
#include <future>
#include <poolwatch/admin.hpp>
#include <poolwatch/probe.hpp>
#include <poolwatch/resource.hpp>
#include <source_location>
#include <thread>

using namespace std::chrono_literals;
using poolwatch::ResourceKind;

namespace {

void use_defaults() {
  const poolwatch::Probe probe;
  assert(probe.wrap([](int number) { return 2 * number; }, std::source_location::current())(21) == 42);
  const poolwatch::Resource lock(poolwatch::ResourceOptions{.name = "lock", .kind = ResourceKind::lock});
  const poolwatch::Resource service({.name = "service", .kind = ResourceKind::service});
  poolwatch::Resource::Ticket ticket;
  ticket = lock.request(std::source_location::current());
}

/// Serves until the host has looked, with one job that holds the only connection.
void watch(void (*look)(int port)) {
  poolwatch::Admin admin(poolwatch::AdminOptions{.listen = "127.0.0.1:0",
                                                 .token = "",
                                                 .limits = {.max_body_bytes = 1024},
                                                 .names = {"net9"},
                                                 .labels = {{"region", "west"}},
                                                 .wait_threshold = 200ms,
                                                 .stuck_after = 100ms,
                                                 .log_level = poolwatch::LogLevel::info,
                                                 .log_format = poolwatch::LogFormat::json});
  const poolwatch::Probe probe(poolwatch::ProbeOptions{.name = "theirs", .threads = 1});
  const poolwatch::ThreadPool pool({.name = "ours"});
  const auto registry = std::make_shared<prometheus::Registry>();
  prometheus::BuildCounter().Name("plugin_loads_total").Register(*registry).Add({}).Increment();
  admin.watch(probe);
  admin.watch(pool);
  admin.add(registry);
  assert(probe.name() == "theirs");

  const poolwatch::Resource connections({.name = "db", .capacity = 1, .kind = ResourceKind::permits});
  std::promise<void> looked;
  const std::jthread worker(probe.wrap([&, end = looked.get_future()] {
    auto ticket = connections.request();
    ticket.acquired();
    end.wait();
  }));
  look(admin.port());
  looked.set_value();
}

}  // namespace

extern "C" void run(void (*look)(int port)) {
  use_defaults();
  watch(look);
}
