#pragma once

#include <libpq-fe.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <poolwatch/resource.hpp>
#include <source_location>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace orders {

using Connection = std::unique_ptr<PGconn, decltype(&PQfinish)>;

inline Connection connect_to(const std::string& database) {
  Connection connection(PQconnectdb(database.c_str()), &PQfinish);
  if (PQstatus(connection.get()) != CONNECTION_OK) throw std::runtime_error(PQerrorMessage(connection.get()));
  return connection;
}

/// An ordinary pool of connections. Its Resource and the tickets are all that it has for poolwatch.
class ConnectionPool {
 public:
  struct Lease {
    Connection connection;
    poolwatch::Resource::Ticket ticket;
  };

  ConnectionPool(const std::string& database, int size) : resource_({.name = "orders-db", .capacity = size}) {
    while (std::ssize(free_) < size) free_.push_back(connect_to(database));
  }

  /// `where` makes the caller's line, and not this one, the holder.
  std::shared_ptr<Lease> take(std::source_location where = std::source_location::current()) {
    auto ticket = resource_.request(where);
    Connection connection = wait_for_connection();
    ticket.acquired();
    return {new Lease{std::move(connection), std::move(ticket)}, [this](Lease* lease) { give_back(lease); }};
  }

 private:
  Connection wait_for_connection() {
    std::unique_lock lock(mutex_);
    given_back_.wait(lock, [this] { return !free_.empty(); });
    Connection connection = std::move(free_.back());
    free_.pop_back();
    return connection;
  }

  void give_back(Lease* lease) {
    const std::lock_guard lock(mutex_);
    free_.push_back(std::move(lease->connection));
    delete lease;
    given_back_.notify_one();
  }

  poolwatch::Resource resource_;
  std::mutex mutex_;
  std::condition_variable given_back_;
  std::vector<Connection> free_;
};

}  // namespace orders
