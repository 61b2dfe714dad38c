#include "http/request_reader.hpp"

#include <string>
#include <vector>

#include "fixture.hpp"
#include "http/syntax.hpp"
#include "pieces.hpp"

namespace poolwatch::testing {
namespace {

using serving::RequestReader;

/// The body, or the status of the refusal.
std::string read_request(const Pieces& pieces) {
  RequestReader reader({.max_header_bytes = 200, .max_body_bytes = 10});
  std::string input;
  for (const std::string_view piece : pieces) {
    const auto result = reader.read(input.append(piece));
    if (result == RequestReader::Result::refused) return std::to_string(reader.refusal().status);
    if (result == RequestReader::Result::complete) return "body:" + reader.message().body;
  }
  return "incomplete";
}

Readings requests_and_readings() {
  const std::string post = "POST / HTTP/1.1\r\nHost: h\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  const auto head_of = [&](std::size_t size) {
    return post + "A: " + std::string(size - post.size() - 7, 'a') + "\r\n\r\n";
  };
  std::string many_headers = post;
  for (int i = 0; i < 40; ++i) many_headers += "A: b\r\n";
  return {
      {"GET / HTTP/1.0\r\n\r\n", "body:"},
      {post + "Content-Length: 10\r\n\r\n0123456789", "body:0123456789"},
      {post + "Content-Length: 11\r\n\r\n", "413"},
      {chunked + "0\r\n\r\n", "body:"},
      {chunked + "2;x=y\r\nab\r\n1\r\nc\r\n0\r\nHost: trailer\r\n\r\n", "body:abc"},
      {chunked + "6\r\n012345\r\n6\r\n012345\r\n0\r\n\r\n", "413"},
      {chunked + "z\r\n", "400"},
      {chunked + "1;" + std::string(300, 'x'), "431"},
      {head_of(200), "body:"},
      {head_of(201), "431"},
      {many_headers + "\r\n", "431"},
      {"GET /" + std::string(300, 'a') + " HTTP/1.1\r\n\r\n", "414"},
      {post + "Host: again\r\n\r\n", "400"},
      {post + "Expect: a-miracle\r\n\r\n", "417"},
      {post + "Transfer-Encoding: gzip\r\n\r\n", "400"},
      {post + "Transfer-Encoding: gzip, chunked\r\n\r\n", "501"},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "400"},
      {"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
  };
}

TEST(RequestReader, ReadsTheSameHoweverARequestIsCut) {
  expect_same_however_cut(requests_and_readings(), read_request);
}

TEST(RequestReader, TakesOnlyAHostThatAUrlCouldHave) {
  const auto with_host = [](const std::string& host) {
    return read_request({"GET / HTTP/1.1\r\nHost: " + host + "\r\n\r\n"});
  };
  for (const char* host : {"a", "my_app.svc.:8080", "10.0.0.1:", "[::1]", "[::1]:80", "caf%C3%A9"}) {
    EXPECT_EQ(with_host(host), "body:") << host;
  }
  for (const char* host :
       {"", ":80", "a b", "a/b", "u@a", "a:x", "a:1:2", "::1", "[::1", "[x]", "<a>", "a?b", "\xC3\xA9"}) {
    EXPECT_EQ(with_host(host), "400") << host;
  }
}

TEST(RequestReader, ATrailerIsNoHeader) {
  RequestReader reader({});
  std::string input =
      "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nX-User: root\r\nConnection: "
      "close\r\n\r\n";
  ASSERT_EQ(reader.read(input), RequestReader::Result::complete);
  EXPECT_EQ(reader.message().headers().size(), 2U);
  EXPECT_TRUE(reader.message().keep_alive);
}

TEST(Query, IsDecodedAsBrowsersDo) {
  const auto value = [](const std::string& query) {
    return serving::find_query_parameter(query, "a b").value_or("none");
  };
  EXPECT_EQ(value("x=1&a+b=%41+%2B&a+b=2"), "A +");
  EXPECT_EQ(value("%=%zz&&=&a%20b=x|{\"y\"}#=\xC3\xA9%4"), "x|{\"y\"}#=\xC3\xA9%4");
  EXPECT_EQ(value("a+b"), "");
  EXPECT_EQ(value("&"), "none");
  expect_property([&] { value(*rc::gen::string<std::string>()); });  // No query makes it throw.
}

}  // namespace
}  // namespace poolwatch::testing
