#pragma once

#include <prometheus/collectable.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "admin/relief_control.hpp"
#include "http/descriptors.hpp"
#include "log/log.hpp"
#include "model/library_code.hpp"
#include "poolwatch/admin_options.hpp"
#include "sampling/watchlist.hpp"

namespace poolwatch::serving {

/// What the program around an admin port tells it.
struct AdminHost {
  std::function<bool()> is_draining = [] { return false; };
  /// False where the process only watches others: a dashboard would take its CPU and memory for theirs.
  bool exports_own_process = true;
  ReliefControl relief{};
};

/// Reads the certificates, the users and the token as a port would. Throws std::invalid_argument.
void check_admin_files(const AdminOptions& options);

/// The admin routes over any sources. They run on a thread of their own, and never through a pool, so they
/// answer whatever happens to what is watched.
class AdminPort {
 public:
  /// Checks the options, and opens the recording, but does not listen yet. Throws std::invalid_argument, or
  /// std::runtime_error if the state folder is another's.
  AdminPort(const AdminOptions& options, Log& log, AdminHost host = {});
  AdminPort(const AdminPort&) = delete;
  AdminPort& operator=(const AdminPort&) = delete;
  ~AdminPort();

  /// Listens and serves. Throws std::system_error.
  void open();
  /// Stops serving. The sources stay.
  void close();

  // For any thread.

  sampling::Watchlist& sources();
  /// From the options, for whoever makes a source.
  const LibraryCode& library_code() const { return library_code_; }
  void add(std::shared_ptr<prometheus::Collectable> metrics);
  /// Throws std::invalid_argument.
  void set_limits(const PortLimits& limits);
  /// As Admin::reload_files().
  void reload_files();
  /// Calls `reload`, and logs each change made through PUT /api/limits that it undid.
  void watch_reload(const std::function<void()>& reload);
  /// For another port of the process, which must leave these descriptors to this one.
  DescriptorReserve& reserve();

  // While it is open.

  std::uint16_t port_number() const;
  std::string url() const;
  std::uint64_t accept_failures() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
  const LibraryCode library_code_;
};

}  // namespace poolwatch::serving
