#pragma once

namespace poolwatch::program {

/// The start of a command that runs as a service. Make it first, before any thread: until finish(), a SIGHUP
/// waits instead of ending the process.
class Startup {
 public:
  Startup();

  /// Call on the same thread, once the ports listen and SIGHUP has a handler. Tells systemd that the service
  /// is ready, and lets a SIGHUP through that has waited, since the config may have changed after it was
  /// read.
  void finish() const;
};

}  // namespace poolwatch::program
