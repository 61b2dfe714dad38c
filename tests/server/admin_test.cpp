#include "fixture.hpp"

namespace poolwatch::testing {
namespace {

class AdminRoutes : public ServerTest {
 protected:
  AdminRoutes() {
    options.pool.min_threads = 2;
    options.pool.max_threads = 4;
  }

  Answer put(const std::string& body, const std::string& headers = "") {
    return ask_admin("PUT /api/limits", "Content-Type: application/json; charset=utf-8\r\n" + headers, body);
  }
  int status_with(const std::string& headers) { return put(R"({"max_threads": 9})", headers).status; }

  void expect_no_change() {
    const Stats stats = server->pool().stats();
    EXPECT_EQ(stats.min_threads, 2);
    EXPECT_EQ(stats.max_threads, 4);
    for (const LaneStats& lane : stats.lanes) EXPECT_EQ(lane.max_concurrency, 0) << lane.name;
  }
};

TEST_F(AdminRoutes, ServesItsRoutesAndNoOthers) {
  make().start();
  EXPECT_THAT(ask_admin("GET /").head, HasSubstr("Content-Security-Policy: default-src 'none'"));
  EXPECT_THAT(ask_admin("GET /metrics").head, HasSubstr("text/plain; version=0.0.4; charset=utf-8"));
  for (const std::string path : {"/assets/dygraph.min.js", "/api/history?since=5", "/api/episodes"}) {
    EXPECT_EQ(ask_admin("GET " + path).status, 200) << path;
  }
  EXPECT_EQ(ask_admin("GET /api/history?since=soon").status, 400);
  EXPECT_EQ(ask_admin("GET /assets/..%2FCMakeLists.txt").status, 404);
  EXPECT_EQ(ask_admin("GET /ok").status, 404);
  EXPECT_THAT(ask_admin("POST /api/limits").head, HasSubstr("Allow: PUT\r\n"));
  EXPECT_EQ(server->pool().stats().completed, 0);
  EXPECT_EQ(metric("poolwatch_http_requests_total"), 0);
}

TEST_F(AdminRoutes, ChangesLimitsTogether) {
  make().start();
  EXPECT_EQ(put(R"({"min_threads": 8, "max_threads": 16.0, "lanes": {"GET /ok": 3}})").body,
            R"({"min_threads":8,"max_threads":16,"lanes":{"GET /ok":3}})");
  EXPECT_EQ(put("\xEF\xBB\xBF{\"lanes\": {\"GET /ok\": 0}}\r\n").body,
            R"({"min_threads":8,"max_threads":16,"lanes":{}})");
  EXPECT_EQ(server->pool().stats().max_threads, 16);
}

TEST_F(AdminRoutes, ChangesNothingIfAnyPartIsWrong) {
  make().start();
  for (const char* body :
       {R"({"lanes": {"GET /ok": 3}, "min_threads": 5})",
        R"({"max_threads": 9, "lanes": {"GET /ok": 3, "x": 1}})",
        R"({"max_threads": 9, "lanes": {"GET /ok": -1}})", R"({"max_threads": 9, "threads": 1})",
        R"({"max_threads": 9, "lanes": []})", R"({"max_threads": "9"})", R"({"max_threads": 9.5})",
        R"({"max_threads": 4294967305})", R"({"min_threads": true})", R"({"max_threads": 9} x)", "[]", ""}) {
    const Answer answer = put(body);
    EXPECT_EQ(answer.status, 400) << body;
    EXPECT_THAT(answer.body, ::testing::StartsWith(R"({"error":")"));
  }
  expect_no_change();
}

TEST_F(AdminRoutes, RefusesWhatAnotherSiteCanSend) {
  make().start();
  EXPECT_EQ(ask_admin("PUT /api/limits", "Content-Type: text/plain\r\n", R"({"max_threads": 9})").status,
            415);
  EXPECT_EQ(status_with("Origin: http://other.example\r\n"), 403);
  EXPECT_EQ(status_with("Origin: http://localhost:1\r\n"), 403);
  EXPECT_EQ(status_with("Origin: null\r\n"), 403);
  EXPECT_EQ(status_with("Sec-Fetch-Site: same-site\r\n"), 403);
  // A name that has been rebound to loopback.
  EXPECT_EQ(
      status_with("Host: other.example\r\nOrigin: http://other.example\r\nSec-Fetch-Site: same-origin\r\n"),
      403);
  EXPECT_EQ(status_with("Host: 127.0.0.1.other.example\r\n"), 403);
  EXPECT_THAT(ask_admin("OPTIONS /api/limits").head, Not(HasSubstr("Access-Control")));
  expect_no_change();

  EXPECT_EQ(status_with("Host: [::1]:9464\r\nOrigin: http://[::1]:9464\r\n"), 200);
}

TEST_F(AdminRoutes, WantsTheTokenIfThereIsOne) {
  options.admin_token = "sesame";
  make().start();
  EXPECT_THAT(put("{}").head, HasSubstr("WWW-Authenticate: Bearer"));
  for (const std::string wrong :
       {"Bearer", "Bearer sesam", "Bearer sesamE", "Bearer sesamesesame", "Basic sesame"}) {
    EXPECT_EQ(status_with("Authorization: " + wrong + "\r\n"), 401) << wrong;
  }
  expect_no_change();
  EXPECT_EQ(status_with("Host: pool.example\r\nAuthorization: bearer sesame\r\n"), 200);
}

TEST_F(AdminRoutes, IsReadOnlyThroughAProxyWithoutAToken) {
  options.admin_readers = {"anyone"};
  make().start();
  for (const std::string sign : {"X-Forwarded-For: 127.0.0.1", "Forwarded: for=_a", "Via: 1.1 a",
                                 "Origin: https://ops.example\r\nSec-Fetch-Site: same-origin"}) {
    EXPECT_THAT(put(R"({"max_threads": 9})", sign + "\r\n").body, HasSubstr("through a proxy")) << sign;
  }
  expect_no_change();
}

TEST_F(AdminRoutes, AsksTheServiceWhetherItIsReadyAndAnswersMeanwhile) {
  options.is_ready = [this, calls = 0]() mutable {
    gate.wait();
    if (++calls == 2) throw std::runtime_error("hunter2");
    return calls > 2;
  };
  make().start();
  Client probe(server->admin_port());
  probe.ask("GET /readyz");
  ASSERT_TRUE(gate_holds(1));
  EXPECT_EQ(ask_admin("GET /metrics").status, 200);
  gate.open();
  EXPECT_EQ(probe.receive().status, 503);
  EXPECT_EQ(ask_admin("GET /readyz").body, "the readiness check failed\n");
  EXPECT_EQ(ask_admin("GET /readyz").status, 200);
  server->stop();
  EXPECT_EQ(ask_admin("GET /readyz").body, "draining\n");
}

TEST_F(AdminRoutes, IsReadOnlyOffLoopbackWithoutAToken) {
  options.admin_listen = "0.0.0.0:0";
  make().start();
  EXPECT_EQ(status_with(""), 403);
  EXPECT_THAT(ask_admin("GET /api/status", "Host: 0.0.0.0\r\n").body, HasSubstr(R"("token_required":true)"));
  expect_no_change();
}

}  // namespace
}  // namespace poolwatch::testing
