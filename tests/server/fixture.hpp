#pragma once

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

#include "poolwatch/server.hpp"
#include "support/waiting.hpp"

namespace poolwatch::testing {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

struct Answer {
  int status = 0;  ///< 0 if the connection ended first.
  std::string head{};
  std::string body{};
};

/// A blocking client on loopback that sends exactly the bytes that it is given.
class Client {
 public:
  explicit Client(std::uint16_t port) {
    const timeval timeout{.tv_sec = patience.count(), .tv_usec = 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      ::close(socket_);
      throw std::runtime_error("cannot connect");
    }
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { ::close(socket_); }

  Client& send(std::string_view bytes) {
    ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return *this;
  }

  /// `line` is like "GET /", and each of the headers ends in CRLF.
  Client& ask(const std::string& line, const std::string& headers = "", const std::string& body = "") {
    const std::string host = headers.find("Host:") == std::string::npos ? "Host: localhost\r\n" : "";
    return send(line + " HTTP/1.1\r\n" + host + headers + "Content-Length: " + std::to_string(body.size()) +
                "\r\n\r\n" + body);
  }

  Answer receive(bool has_body = true) {
    while (input_.find("\r\n\r\n") == std::string::npos) {
      if (!fill()) return {};
    }
    Answer answer{.status = std::stoi(input_.substr(9, 3)), .head = take(input_.find("\r\n\r\n") + 4)};
    const std::size_t length_at = answer.head.find("Content-Length: ");
    if (!has_body || length_at == std::string::npos) return answer;
    const std::size_t length = std::stoul(answer.head.substr(length_at + 16));
    while (input_.size() < length) {
      if (!fill()) return {};
    }
    answer.body = take(length);
    return answer;
  }

  void close() { ::close(std::exchange(socket_, -1)); }
  void half_close() const { ::shutdown(socket_, SHUT_WR); }
  void reset() {
    const linger at_once{.l_onoff = 1, .l_linger = 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    ::close(std::exchange(socket_, -1));
  }

 private:
  bool fill() {
    std::string chunk(65'536, '\0');
    const ssize_t size = ::recv(socket_, chunk.data(), chunk.size(), 0);
    if (size > 0) input_.append(chunk, 0, size);
    return size > 0;
  }
  std::string take(std::size_t size) {
    std::string taken = input_.substr(0, size);
    input_.erase(0, size);
    return taken;
  }

  int socket_ = ::socket(AF_INET, SOCK_STREAM, 0);
  std::string input_;
};

inline ServerOptions quiet_options() {
  return {.listen = "127.0.0.1:0", .admin_listen = "127.0.0.1:0", .log_level = LogLevel::off};
}

inline Response say_ok(const Request&) { return {.body = "ok"}; }

/// A server with GET /ok, which counts its runs, and GET /stuck, which waits at the gate.
class ServerTest : public ::testing::Test {
 protected:
  ServerTest() { options.limits.shutdown_grace = patience; }
  void TearDown() override { gate.open(); }

  Server& make() {
    server.emplace(options);
    server->route("GET", "/ok", [this](const Request& request) {
      ++ok_runs;
      return say_ok(request);
    });
    server->route("GET", "/stuck", [this](const Request& request) {
      gate.wait();
      return say_ok(request);
    });
    return *server;
  }

  Answer ask(const std::string& line, const std::string& headers = "", const std::string& body = "") {
    return Client(server->port()).ask(line, headers, body).receive();
  }
  Answer ask_admin(const std::string& line, const std::string& headers = "", const std::string& body = "") {
    return Client(server->admin_port()).ask(line, headers, body).receive();
  }

  /// The sum of the series that begin so.
  double metric(const std::string& start) {
    std::istringstream lines(ask_admin("GET /metrics").body);
    double sum = 0;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(start)) sum += std::stod(line.substr(line.rfind(' ')));
    }
    return sum;
  }
  double outcomes(const std::string& outcome) {
    return metric("poolwatch_http_requests_total{outcome=\"" + outcome + '"');
  }

  bool gate_holds(int workers) {
    return eventually([&] { return gate.arrivals() == workers; });
  }
  bool queue_reaches(int length) {
    return eventually([&] { return server->pool().stats().queued == length; });
  }

  ServerOptions options = quiet_options();
  Gate gate;
  std::atomic<int> ok_runs = 0;
  std::optional<Server> server;
};

}  // namespace poolwatch::testing
