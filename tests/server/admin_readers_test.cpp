#include "fixture.hpp"
#include "http/socket_owners.hpp"
#include "poolwatch/admin.hpp"

namespace poolwatch::testing {
namespace {

class AdminReaders : public ServerTest {
 protected:
  int status_with(const std::string& headers, const std::string& path = "/api/status") {
    return ask_admin("GET " + path, headers + "\r\n").status;
  }
};

TEST_F(AdminReaders, AreNotPagesUnderAnotherName) {
  make().start();
  for (const char* path :
       {"/", "/api/stacks", "/api/report", "/api/history", "/api/episodes/1", "/api/sources"}) {
    EXPECT_EQ(status_with("Host: other.example:9464", path), 403) << path;
  }
  for (const std::string host :
       {"localhost.other.example", "127.0.0.1.other.example", "otherlocalhost", "10.0.0.7"}) {
    EXPECT_EQ(status_with("Host: " + host), 403) << host;
  }
  EXPECT_EQ(status_with("Host: other.example\r\nAccept-Language: en", "/metrics"), 403);
  EXPECT_THAT(ask_admin("GET /api/status", "Host: other.example\r\n").body, HasSubstr("--admin-hosts"));
}

TEST_F(AdminReaders, MayUseAnyNameOfLoopbackAndThoseThatAreListed) {
  options.admin_hosts = {"Ops.Example:8443"};
  make().start();
  for (const std::string host : {"localhost:1", "LOCALHOST.", "shop.localhost", "127.0.0.2", "[::1]:9464",
                                 "[::ffff:127.0.0.1]", "ops.example"}) {
    EXPECT_EQ(status_with("Host: " + host), 200) << host;
  }
  EXPECT_EQ(Client(server->admin_port()).send("GET /api/status HTTP/1.0\r\n\r\n").receive().status, 200);
  for (const char* path : {"/metrics", "/healthz", "/readyz"}) {
    EXPECT_EQ(status_with("Host: any.example", path), 200) << path;
  }
  EXPECT_EQ(status_with("Accept-Language: en", "/metrics"), 200);
}

TEST_F(AdminReaders, AreLocalThroughAProxyOnlyIfItsClientsAre) {
  make().start();
  for (const char* headers :
       {"X-Forwarded-For: 127.0.0.1", "X-Forwarded-For: ::1, ::ffff:127.0.0.1", "X-Real-IP: ::1"}) {
    EXPECT_EQ(status_with(headers), 200) << headers;
  }
  for (const char* headers :
       {"X-Forwarded-For: 192.0.2.1", "X-Forwarded-For: 127.0.0.1, 192.0.2.1", "X-Forwarded-For: unknown",
        "X-Forwarded-For: 127.0.0.1\r\nx-forwarded-for: 192.0.2.1",
        "X-Forwarded-For: ::1\r\nX-Real-IP: 192.0.2.1", "X-Forwarded-For: ::1\r\nForwarded: for=192.0.2.1",
        "Host: localhost\r\nX-Real-IP: ::1\r\nX-Forwarded-Host: other.example", "Via: 1.1 proxy",
        "X-Forwarded-Proto: http"}) {
    EXPECT_EQ(status_with(headers), 403) << headers;
    EXPECT_EQ(status_with(headers, "/metrics"), 200) << headers;
  }
}

TEST_F(AdminReaders, MayBeAnyoneButNotUnderAnyName) {
  options.admin_readers = {"anyone"};
  make().start();
  EXPECT_EQ(status_with("Host: 10.0.0.7:9464\r\nX-Forwarded-For: 192.0.2.1"), 200);
  EXPECT_EQ(status_with("Host: other.example"), 403);
}

TEST_F(AdminReaders, IncludeWhoeverHasTheToken) {
  options.admin_token = "sesame";
  make().start();
  const std::string remote = "Host: ops.example\r\nX-Forwarded-For: 192.0.2.1";
  EXPECT_EQ(status_with(remote), 403);
  EXPECT_EQ(status_with(remote + "\r\nAuthorization: Bearer sesam"), 401);
  EXPECT_EQ(status_with(remote + "\r\nAuthorization: Bearer sesame"), 200);
}

TEST(AdminReadersOption, GuardsAStandaloneAdminAndRefusesMistakes) {
  const Admin admin({.listen = "127.0.0.1:0", .log_level = LogLevel::off, .readers = {"group:adm"}});
  EXPECT_EQ(Client(admin.port()).ask("GET /api/sources").receive().status, 200) << "its own user may read";
  EXPECT_EQ(Client(admin.port()).ask("GET /api/sources", "Host: a.example\r\n").receive().status, 403);
  for (const char* reader : {"ann", "user:", "anyone:ann", ""}) {
    EXPECT_THROW(Admin({.listen = "127.0.0.1:0", .readers = {reader}}), std::invalid_argument) << reader;
  }
  for (const char* host : {"*", "*.example", "https://ops.example", ""}) {
    EXPECT_THROW(Admin({.listen = "127.0.0.1:0", .hosts = {host}}), std::invalid_argument) << host;
  }
}

TEST(SocketOwners, KnowTheOwnerOnlyWhileItHoldsTheSocket) {
  using boost::asio::ip::tcp;
  boost::asio::io_context context;
  tcp::acceptor acceptor(context, {boost::asio::ip::address_v4::loopback(), 0});
  tcp::socket client(context);
  client.connect(acceptor.local_endpoint());
  const tcp::socket served = acceptor.accept();
  const tcp::endpoint theirs = client.local_endpoint();
  const tcp::endpoint ours = served.local_endpoint();

  const serving::SocketOwners owners;
  EXPECT_EQ(owners.owner_of(theirs, ours), ::geteuid());
  EXPECT_EQ(owners.owner_of(ours, {ours.address(), 1}), std::nullopt) << "a listener is no connection";
  client.shutdown(tcp::socket::shutdown_send);
  EXPECT_EQ(owners.owner_of(theirs, ours), ::geteuid());
  client.close();
  EXPECT_EQ(owners.owner_of(theirs, ours), std::nullopt);
}

}  // namespace
}  // namespace poolwatch::testing
