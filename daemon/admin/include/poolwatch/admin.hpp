#pragma once

#include <prometheus/collectable.h>

#include <cstdint>
#include <memory>

#include "poolwatch/admin_options.hpp"
#include "poolwatch/probe.hpp"
#include "poolwatch/thread_pool.hpp"

namespace poolwatch {

class Server;
namespace serving {
class AdminPort;
}

/// The admin port, for any number of pools: their metrics, verdicts, episodes, stacks and dashboard.
///
///     poolwatch::Admin admin({.listen = "127.0.0.1:9464"});
///     admin.watch(pool);
///
/// It runs on threads of its own, and handles no signal and changes no limit of the process. Any thread may
/// call any member. What it watches may end before or after it.
class Admin {
 public:
  /// Serves at once. Throws std::invalid_argument for a bad option; std::system_error, which names the
  /// address, if it cannot listen there; and std::runtime_error if the state folder is another's.
  explicit Admin(const AdminOptions& options = {});
  Admin(const Admin&) = delete;
  Admin& operator=(const Admin&) = delete;
  ~Admin();

  /// Under its own name, for as long as it lives. Throws std::invalid_argument if that name is taken.
  void watch(const ThreadPool& pool);
  void watch(const Probe& probe);

  /// Serves its metrics on /metrics too. If it throws or hangs, only its own series are missing; so is a
  /// metric whose name is one of poolwatch's.
  void add(std::shared_ptr<prometheus::Collectable> metrics);

  /// Reads the certificates, the users and the token again. Throws std::invalid_argument if a file is bad:
  /// what it held before stays in force, and the other files are taken.
  void reload_files();

  std::uint16_t port() const;

 private:
  friend Server;
  explicit Admin(serving::AdminPort& port);

  struct Owned;
  std::unique_ptr<Owned> owned_;  ///< Null for a server's.
  serving::AdminPort& port_;
};

}  // namespace poolwatch
