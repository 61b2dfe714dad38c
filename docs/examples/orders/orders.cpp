// An orders service with five ordinary faults. docs/watching.md says what poolwatch makes of each.
// The tests find lines by the comments at their ends.

#include <curl/curl.h>
#include <libpq-fe.h>

#include <chrono>
#include <iostream>
#include <list>
#include <memory>
#include <mutex>
#include <poolwatch/server.hpp>
#include <string>
#include <thread>

#include "connection_pool.hpp"

namespace orders {
namespace {

using namespace std::chrono_literals;
using poolwatch::Response;

constexpr const char* slow_query = "SELECT 'done', pg_sleep(25)";

Response first_value(PGresult* answer) {
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(answer, &PQclear);
  if (PQntuples(answer) == 0) throw poolwatch::HttpError(502, PQresultErrorMessage(answer));
  return {.body = PQgetvalue(answer, 0, 0)};
}

std::size_t append(char* bytes, std::size_t /*one*/, std::size_t count, std::string* body) {
  body->append(bytes, count);
  return count;
}

class Service {
 public:
  Service(const std::string& database, std::string prices_url)
      : database_(database), prices_url_(std::move(prices_url)), connections_(database, 4) {}

  /// Sound, but a victim of report() and of export_all().
  Response count() {
    const auto lease = connections_.take();
    return first_value(PQexec(lease->connection.get(), "SELECT 42"));
  }

  /// Sound, but a victim of refresh_prices().
  Response prices() {
    const std::lock_guard lock(prices_mutex_);  // waits for the prices
    return {.body = prices_};
  }

  /// Fault 1: a slow query.
  Response search() {
    const Connection connection = connect_to(database_);
    return first_value(PQexec(connection.get(), slow_query));  // searches
  }

  /// Fault 2: a mutex held across an HTTP call.
  Response refresh_prices() {
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> call(curl_easy_init(), &curl_easy_cleanup);
    curl_easy_setopt(call.get(), CURLOPT_URL, prices_url_.c_str());
    curl_easy_setopt(call.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(call.get(), CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(call.get(), CURLOPT_WRITEDATA, &prices_);
    const std::lock_guard lock(prices_mutex_);
    prices_.clear();
    const CURLcode outcome = curl_easy_perform(call.get());  // fetches the prices
    return {.status = outcome == CURLE_OK ? 200 : 502};
  }

  /// Fault 3: a slow query on a connection that other routes need.
  Response report() {
    const auto lease = connections_.take();
    return first_value(PQexec(lease->connection.get(), slow_query));  // reports
  }

  /// Fault 4, with refund(): two locks taken in opposite orders.
  Response reserve() {
    const std::lock_guard stock(stock_mutex_);
    std::this_thread::sleep_for(200ms);
    const std::lock_guard ledger(ledger_mutex_);  // wants the ledger
    return {.body = "reserved"};
  }

  Response refund() {
    const std::lock_guard ledger(ledger_mutex_);
    std::this_thread::sleep_for(200ms);
    const std::lock_guard stock(stock_mutex_);  // wants the stock
    return {.body = "refunded"};
  }

  /// Fault 5: a connection that is kept for the next page, which nobody asks for.
  Response export_all() {
    const auto lease = connections_.take();  // keeps a connection
    const std::lock_guard lock(exports_mutex_);
    open_exports_.push_back(lease);
    return {.body = "page 1"};
  }

 private:
  const std::string database_;
  const std::string prices_url_;
  ConnectionPool connections_;

  std::mutex prices_mutex_;
  std::string prices_;
  std::mutex stock_mutex_;
  std::mutex ledger_mutex_;
  std::mutex exports_mutex_;
  std::list<std::shared_ptr<ConnectionPool::Lease>> open_exports_;
};

}  // namespace
}  // namespace orders

int main(int count, char** arguments) try {
  if (count != 5) throw std::invalid_argument("usage: orders ADMIN_LISTEN LISTEN DATABASE_URL PRICES_URL");
  curl_global_init(CURL_GLOBAL_DEFAULT);
  orders::Service service(arguments[3], arguments[4]);

  poolwatch::Server server({.listen = arguments[2], .admin_listen = arguments[1], .handle_signals = true});
  server.route("GET", "/orders", [&](const poolwatch::Request&) { return service.count(); });
  server.route("GET", "/prices", [&](const poolwatch::Request&) { return service.prices(); });
  server.route("GET", "/search", [&](const poolwatch::Request&) { return service.search(); });
  server.route("GET", "/refresh", [&](const poolwatch::Request&) { return service.refresh_prices(); });
  server.route("GET", "/report", [&](const poolwatch::Request&) { return service.report(); });
  server.route("GET", "/reserve", [&](const poolwatch::Request&) { return service.reserve(); });
  server.route("GET", "/refund", [&](const poolwatch::Request&) { return service.refund(); });
  server.route("GET", "/export", [&](const poolwatch::Request&) { return service.export_all(); });
  return server.run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
