#include "http/reply_reader.hpp"

#include "pieces.hpp"

namespace poolwatch::testing {
namespace {

/// The status, the body and what becomes of the connection; or the start of the error.
std::string read_reply(const Pieces& pieces) try {
  program::ReplyReader reader(10);
  std::string input;
  std::optional<program::HttpReply> reply;
  for (const std::string_view piece : pieces) {
    if (!reply) reply = reader.read(input.append(piece));
  }
  if (!reply) reply = reader.finish();
  return std::to_string(reply->status) + ' ' + reply->body + (reader.keeps_connection() ? "|keep" : "|close");
} catch (const program::HttpCallError& error) {
  const std::string cause = error.what();
  return cause.substr(0, cause.find(" ("));
}

TEST(ReplyReader, ReadsTheSameHoweverAReplyIsCut) {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const std::string chunked = ok + "Transfer-Encoding: chunked\r\n\r\n";
  const std::string too_large = "the answer is larger than 10 bytes";
  const std::string cut_off = "the connection closed before the answer was complete";
  const std::string invalid = "the answer is not valid HTTP";
  const Readings readings{
      {ok + "Content-Length: 10\r\n\r\n0123456789", "200 0123456789|keep"},
      {ok + "Connection: close\r\nContent-Length: 0\r\n\r\n", "200 |close"},
      {chunked + "0\r\n\r\n", "200 |keep"},
      {chunked + "2;x=y\r\nab\r\n1\r\nc\r\n0\r\nA: trailer\r\n\r\n", "200 abc|keep"},
      {"HTTP/1.0 200 OK\r\n\r\nto the end", "200 to the end|close"},
      {"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n", "204 |keep"},
      {ok + "Content-Length: 11\r\n\r\n01234567890", too_large},
      {chunked + "6\r\n012345\r\n5\r\n67890\r\n0\r\n\r\n", too_large},
      {ok + "\r\n01234567890", too_large},
      {ok + "Content-Length: 5\r\n\r\nhi", cut_off},
      {chunked + "0\r\n\r", cut_off},
      {ok, cut_off},
      {chunked + "z\r\n", invalid},
      {"-ERR unknown command\r\n\r\n", invalid},
  };
  expect_same_however_cut(readings, read_reply);
}

TEST(ReplyReader, RefusesAHeadWithNoEnd) {
  for (const std::string_view part : {"HTTP/1.1 100 Continue\r\n\r\n", "HTTP/1.1 200 "}) {
    EXPECT_EQ(read_reply(Pieces(6000, part)), "the answer is not valid HTTP");
  }
}

TEST(WithoutPassword, HidesItEvenInAMalformedUrl) {
  using program::without_password;
  EXPECT_EQ(without_password("https://ann:secret@host:1/a"), "https://ann:xxxxx@host:1/a");
  EXPECT_EQ(without_password("http://ann:se/c@ret@host"), "http://ann:xxxxx@host");
  EXPECT_EQ(without_password("ann:secret@host"), "ann:xxxxx@host");
  EXPECT_EQ(without_password("http://ann@host:1/"), "http://ann@host:1/");
  EXPECT_EQ(without_password("http://host:1/"), "http://host:1/");
}

}  // namespace
}  // namespace poolwatch::testing
