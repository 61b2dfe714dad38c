#include "poolwatch/resource.hpp"

#include <gmock/gmock.h>

#include <optional>
#include <thread>
#include <vector>

#include "native/probe_source.hpp"
#include "poolwatch/probe.hpp"
#include "support/waiting.hpp"

namespace poolwatch::native {
namespace {

using namespace std::chrono_literals;
using testing::eventually;

class NamedResource : public ::testing::Test {
 protected:
  std::vector<ResourceObservation> all() { return source->observe(Depth::sample).resources; }
  ResourceObservation seen() { return all().at(0); }

  Resource::Ticket take(std::source_location where = std::source_location::current()) {
    Resource::Ticket ticket = probe.wrap([&] { return connections->request(where); })();
    ticket.acquired();
    return ticket;
  }

  Probe probe;
  std::shared_ptr<Source> source = make_probe_source(probe);
  std::optional<Resource> connections{ResourceOptions{.name = "db", .capacity = 3}};
};

TEST_F(NamedResource, ATicketWaitsThenHoldsThenGivesBack) {
  Resource::Ticket ticket = connections->request();
  EXPECT_EQ(std::pair(seen().waiters, seen().in_use), std::pair(1, 0));
  std::this_thread::sleep_for(2ms);
  ticket.acquired();
  ticket.acquired();
  EXPECT_EQ(std::pair(seen().waiters, seen().in_use), std::pair(0, 1));
  ticket = {};
  EXPECT_EQ(seen().in_use, 0);
  EXPECT_EQ(seen().acquired, 1);
  EXPECT_GE(seen().wait_time, 2ms);
}

TEST_F(NamedResource, AWaitThatIsGivenUpAcquiresNothing) {
  std::ignore = connections->request();
  EXPECT_EQ(seen().waiters, 0);
  EXPECT_EQ(seen().acquired, 0);
}

TEST_F(NamedResource, HoldersAreGroupedByLineWithTheLargestFirst) {
  std::vector<Resource::Ticket> tickets;
  tickets.push_back(take());
  EXPECT_FALSE(seen().full_for);
  const int line = __LINE__ + 1;
  while (tickets.size() < 3) tickets.push_back(take());
  ASSERT_TRUE(eventually([&] { return seen().full_for > 5ms; }));

  const ResourceObservation full = seen();
  ASSERT_EQ(full.holders.size(), 2);
  EXPECT_EQ(full.holders[0].count, 2);
  EXPECT_EQ(full.holders[0].place.lane, "default");
  EXPECT_EQ(full.holders[0].place.site->file, "resource_test.cpp");
  EXPECT_EQ(full.holders[0].place.site->line, line);
  EXPECT_THAT(full.holders[0].place.site->function, ::testing::EndsWith("_Test::TestBody"));
  EXPECT_GT(full.holders[1].longest, full.holders[0].longest);
  tickets.pop_back();
  EXPECT_FALSE(seen().full_for);
}

TEST_F(NamedResource, ItIsShownWithEveryPoolUntilOneAsksForIt) {
  const Probe other({.name = "other"});
  const auto other_source = make_probe_source(other);
  EXPECT_EQ(other_source->observe(Depth::sample).resources.size(), 1);
  take();
  EXPECT_EQ(other_source->observe(Depth::sample).resources.size(), 0);
  EXPECT_EQ(all().size(), 1);
}

TEST_F(NamedResource, NamesakesAreShownAsOne) {
  const Resource second({.name = "db", .capacity = 2});
  ASSERT_EQ(all().size(), 1);
  EXPECT_EQ(seen().capacity, 5);
  const Resource unlimited({.name = "db"});
  EXPECT_FALSE(seen().capacity);
}

TEST_F(NamedResource, ATicketOutlivesIt) {
  const Resource::Ticket ticket = take();
  connections.reset();
  EXPECT_TRUE(all().empty());
}

TEST(Resource, RefusesBadOptions) {
  EXPECT_THROW(Resource({}), std::invalid_argument);
  EXPECT_THROW(Resource({.name = "db", .capacity = -1}), std::invalid_argument);
  EXPECT_THROW(Resource({.name = "db", .capacity = 2, .kind = ResourceKind::lock}), std::invalid_argument);
}

}  // namespace
}  // namespace poolwatch::native
