// A program with no Server. It watches an asio::thread_pool that is too small, beside a pool of poolwatch's.

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <iostream>
#include <poolwatch/admin.hpp>
#include <poolwatch/probe.hpp>
#include <poolwatch/thread_pool.hpp>
#include <thread>

using namespace std::chrono_literals;

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: render ADMIN_LISTEN");
  boost::asio::thread_pool renderers(2);
  poolwatch::Probe probe({.name = "render", .threads = 2});
  poolwatch::ThreadPool mailers({.name = "mail"});

  poolwatch::Admin admin({.listen = arguments[1]});
  admin.watch(probe);
  admin.watch(mailers);

  // 20 jobs a second of half a second each would need 10 threads.
  for (auto end = std::chrono::steady_clock::now() + 10min; std::chrono::steady_clock::now() < end;) {
    boost::asio::post(renderers, probe.wrap([] { std::this_thread::sleep_for(500ms); }));  // renders
    mailers.post([] {});
    std::this_thread::sleep_for(50ms);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
