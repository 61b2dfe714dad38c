#include "http/request_reader.hpp"

#include <string>
#include <vector>

#include "fixture.hpp"
#include "property.hpp"

namespace poolwatch::testing {
namespace {

using serving::RequestReader;

/// The body, or the status of the refusal, when the request comes in pieces of these sizes, over and over.
std::string read_in_pieces(std::string_view request, const std::vector<std::size_t>& sizes) {
  RequestReader reader({.max_header_bytes = 200, .max_body_bytes = 10});
  std::string input;
  for (std::size_t turn = 0; !request.empty(); ++turn) {
    const std::string_view piece = request.substr(0, sizes[turn % sizes.size()]);
    request.remove_prefix(piece.size());
    const auto result = reader.read(input.append(piece));
    if (result == RequestReader::Result::refused) return std::to_string(reader.refusal().status);
    if (result == RequestReader::Result::complete) return "body:" + reader.message().body;
  }
  return "incomplete";
}

std::vector<std::pair<std::string, std::string>> requests_and_readings() {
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

TEST(RequestReader, ReadsTheSameWholeAndAByteAtATime) {
  for (const auto& [request, reading] : requests_and_readings()) {
    EXPECT_EQ(read_in_pieces(request, {request.size()}), reading) << request;
    EXPECT_EQ(read_in_pieces(request, {1}), reading) << request;
  }
}

TEST(RequestReader, ReadsTheSameHoweverARequestIsCut) {
  const auto cases = requests_and_readings();
  expect_property([&] {
    const auto sizes = *rc::gen::container<std::vector<std::size_t>>(5, rc::gen::inRange<std::size_t>(1, 60));
    for (const auto& [request, reading] : cases) RC_ASSERT(read_in_pieces(request, sizes) == reading);
  });
}

}  // namespace
}  // namespace poolwatch::testing
