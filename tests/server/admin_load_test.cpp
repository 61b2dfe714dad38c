#include <deque>

#include "fixture.hpp"

namespace poolwatch::testing {
namespace {

/// An admin port with room for four connections, on which /readyz waits at the gate.
class FullAdminPort : public ServerTest {
 protected:
  FullAdminPort() {
    options.limits.admin.max_connections = 4;
    options.is_ready = [this] {
      gate.wait();
      return true;
    };
    make().start();
  }

  Client& connect() { return clients_.emplace_back(server->admin_port()); }

  Client& start_slow_request() {
    Client& client = connect().ask("GET /readyz");
    EXPECT_TRUE(gate_holds(1));
    return client;
  }

 private:
  std::deque<Client> clients_;
};

TEST_F(FullAdminPort, ClosesIdleConnectionsBeforeRequestsUnderWay) {
  Client& waiting = start_slow_request();
  Client& sending = connect().send("GET /healthz HTTP/1.1\r\n");
  Client& idle = connect();
  ASSERT_EQ(idle.ask("GET /healthz").receive().status, 200);
  for (int newcomer = 0; newcomer < 10; ++newcomer)
    ASSERT_EQ(connect().ask("GET /healthz").receive().status, 200);

  gate.open();
  EXPECT_EQ(waiting.receive().status, 200);
  EXPECT_EQ(sending.send("Host: localhost\r\n\r\n").receive().status, 200);
  EXPECT_EQ(idle.receive().status, 0);
}

TEST_F(FullAdminPort, LetsAFloodDisplaceOnlyItself) {
  Client& waiting = start_slow_request();
  for (int silent = 0; silent < 30; ++silent) connect();
  EXPECT_EQ(ask_admin("GET /metrics").status, 200);
  gate.open();
  EXPECT_EQ(waiting.receive().status, 200);
}

TEST_F(FullAdminPort, ServesAScrapeWhenEveryConnectionIsBusy) {
  start_slow_request();
  for (int more = 0; more < 10; ++more) connect().ask("GET /readyz");
  EXPECT_EQ(ask_admin("GET /metrics").status, 200);
}

}  // namespace
}  // namespace poolwatch::testing
