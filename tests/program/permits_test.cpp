#include "workloads/permits.hpp"

#include <gmock/gmock.h>

#include <future>
#include <map>
#include <thread>
#include <vector>

#include "poolwatch/detail/resource_state.hpp"

namespace poolwatch::program {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

class TwoPermits : public ::testing::Test {
 protected:
  void claim(int id) {
    claims_.try_emplace(id, permits_, [this, id] { granted.push_back(id); });
  }
  void drop(int id) { claims_.erase(id); }

  std::vector<int> granted;

 private:
  Permits permits_{{.name = "db", .capacity = 2}};
  std::map<int, Permits::Claim> claims_;
};

TEST_F(TwoPermits, AreGrantedInOrderAsTheyComeFree) {
  for (int id = 1; id <= 4; ++id) claim(id);
  EXPECT_THAT(granted, ElementsAre(1, 2));
  drop(2);
  EXPECT_THAT(granted, ElementsAre(1, 2, 3));
  drop(1);
  EXPECT_THAT(granted, ElementsAre(1, 2, 3, 4));
}

TEST_F(TwoPermits, AWaiterThatLeavesFreesNothingAndIsSkipped) {
  for (int id = 1; id <= 4; ++id) claim(id);
  drop(3);
  EXPECT_THAT(granted, ElementsAre(1, 2));
  drop(1);
  EXPECT_THAT(granted, ElementsAre(1, 2, 4));
}

TEST_F(TwoPermits, OneThatNobodyWaitsForIsKept) {
  claim(1);
  drop(1);
  for (int id = 2; id <= 4; ++id) claim(id);
  EXPECT_THAT(granted, ElementsAre(1, 2, 3));
}

TEST_F(TwoPermits, ShowTheirHoldersAndWaitersUnderTheirName) {
  const auto books = detail::ResourceState::shown_with(nullptr).at(0);
  const auto holders_and_waiters = [&] {
    return std::pair(books->read().holders.size(), books->read().waiters);
  };
  EXPECT_EQ(books->options.name, "db");
  for (int id = 1; id <= 5; ++id) claim(id);
  EXPECT_THAT(holders_and_waiters(), Pair(2, 3));
  drop(1);
  drop(5);
  EXPECT_THAT(holders_and_waiters(), Pair(2, 1));
}

TEST(Permits, OneIsALock) {
  Permits lock({.name = "ledger", .capacity = 1});
  int guarded = 0;
  const auto contend = [&] {
    for (int round = 0; round < 200; ++round) {
      std::promise<void> turn;
      const std::future<void> granted = turn.get_future();
      const Permits::Claim claim(lock, [&turn] { turn.set_value(); });
      granted.wait();
      ++guarded;
    }
  };
  {
    const std::jthread first(contend);
    const std::jthread second(contend);
    contend();
  }
  EXPECT_EQ(guarded, 600);
}

}  // namespace
}  // namespace poolwatch::program
