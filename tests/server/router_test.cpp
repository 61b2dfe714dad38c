#include "http/router.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "fixture.hpp"
#include "property.hpp"

namespace poolwatch::testing {
namespace {

using serving::Router;
using Segments = std::vector<std::string>;

/// "*" stands for a parameter, which gets its position as its name.
std::string join_path(const Segments& segments) {
  std::string path;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    path += segments[i] == "*" ? "/{" + std::to_string(i) + "}" : "/" + segments[i];
  }
  return path;
}

Segments draw_segments(const Segments& choices) {
  return *rc::gen::container<Segments>(*rc::gen::resize(100, rc::gen::inRange(1, 4)),
                                       rc::gen::elementOf(choices));
}

bool fits(const Segments& pattern, const Segments& path) {
  return std::ranges::equal(pattern, path, [](const std::string& wanted, const std::string& segment) {
    return wanted == "*" ? !segment.empty() : wanted == (segment == "%61" ? "a" : segment);
  });
}

TEST(Router, AgreesWithTryingEveryRoute) {
  expect_property([] {
    Router router;
    std::vector<std::pair<Segments, std::string>> routes;
    for (int tries = 0; tries < 20; ++tries) {
      const std::pair route(draw_segments({"a", "b", "", "*"}), *rc::gen::element<std::string>("GET", "PUT"));
      if (std::ranges::count(routes, route) != 0) {
        RC_ASSERT_THROWS_AS(router.add(route.second, join_path(route.first)), std::invalid_argument);
      } else {
        router.add(route.second, join_path(route.first));
        routes.push_back(route);
      }
    }

    const Segments path = draw_segments({"a", "b", "c", "", "%61", "a%2Fb"});
    std::optional<std::size_t> best;
    bool has_other_method = false;
    for (std::size_t i = 0; i < routes.size(); ++i) {
      if (!fits(routes[i].first, path)) continue;
      has_other_method |= routes[i].second != "GET";
      // "*" sorts before the letters, so the greatest pattern has the earliest literal.
      if (routes[i].second == "GET" && (!best || routes[i].first > routes[*best].first)) best = i;
    }

    RC_ASSERT(router.find("GET", join_path(path)) == best);
    RC_ASSERT(router.find("HEAD", join_path(path)) == best);
    if (!best) RC_ASSERT(router.refusal(join_path(path)).status == (has_other_method ? 405 : 404));
  });
}

TEST(Router, GivesAParameterWhateverBytesWereEncodedInIt) {
  expect_property([] {
    const auto value = *rc::gen::nonEmpty<std::string>();
    std::string path = "/items/";
    for (const unsigned char byte : value)
      path += {'%', "0123456789ABCDEF"[byte / 16], "0123456789abcdef"[byte % 16]};
    Router router;
    router.add("GET", "/items/{id}");
    RC_ASSERT(router.find("GET", path).has_value());
    RC_ASSERT(Router::parameters("/items/{id}", path).at("id") == value);
  });
}

TEST(Router, FindsNothingForATargetThatIsNoPath) {
  Router router;
  router.add("GET", "/");
  router.add("GET", "/{any}");
  for (const char* target : {"", "*", "x", "example.com:443"})
    EXPECT_FALSE(router.find("GET", target)) << target;
}

TEST(Router, ACatchAllTakesWhatNoOtherPatternDoesAndStaysInItsFolder) {
  Router router;
  for (const char* pattern : {"/files/{rest...}", "/files/{name}", "/files/a/b", "/jobs/run:now", "/%2A"}) {
    router.add("GET", pattern);
  }
  for (const char* path : {"/files/", "/files/a/", "/files/a/b/c", "/files/a/..b"}) {
    EXPECT_EQ(router.find("GET", path), 0U) << path;
  }
  EXPECT_EQ(router.find("GET", "/files/a"), 1U);
  EXPECT_EQ(router.find("GET", "/files/a/b"), 2U);
  EXPECT_EQ(router.find("GET", "/*"), 4U);
  for (const char* path : {"/files", "/files/../x", "/files/a/%2e%2E", "/files/a/..%2Fb", "/files//etc"}) {
    EXPECT_FALSE(router.find("GET", path)) << path;
  }
  EXPECT_EQ(Router::parameters("/{top}/{rest...}", "/x/a%20b/c").at("rest"), "a b/c");
}

TEST(Router, RefusesMalformedRoutes) {
  Router router;
  for (const char* pattern :
       {"", "items", "/a?b", "/{}", "/{id", "/x{id}", "/{a}{b}", "/{id}/{id}", "/files/*", "/*.css",
        "/{*rest}", "/users/:id", "/users/<id>", "/{id:int}", "/(\\d+)", "/{...}", "/{rest...}/a"}) {
    EXPECT_THROW(router.add("GET", pattern), std::invalid_argument) << pattern;
  }
  for (const char* method : {"", "get", "GET ", " GET", "GET,PUT", "*"}) {
    EXPECT_THROW(router.add(method, "/"), std::invalid_argument) << method;
  }
}

}  // namespace
}  // namespace poolwatch::testing
