#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "proc/descriptor.hpp"

namespace poolwatch::dotnet::check {

/// A socket for DOTNET_DiagnosticPorts. A runtime with that variable connects to it before it runs any of its
/// program, and waits until it is resumed. It then connects again, and that connection is only held.
class StartPort {
 public:
  /// A runtime that has connected for the first time.
  struct Arrival {
    int pid = 0;
    std::function<void()> resume{};  ///< Any thread may call it.
  };

  /// In a new folder among the temporary files. Throws std::system_error.
  StartPort();

  std::filesystem::path path() const { return folder_ / "port"; }
  int descriptor() const { return listener_.number(); }
  /// It is not removed otherwise, since it may have to outlast the process that made it.
  void remove() const;

  /// Serves the runtimes of our own user, and those that descend from `ancestor`, until one of the `others`
  /// can be read. Returns that descriptor.
  int serve(const std::vector<int>& others, int ancestor,
            const std::function<void(const Arrival&)>& on_arrival);

 private:
  struct Connection {
    std::shared_ptr<const proc::Descriptor> socket{};
    int pid = 0;
    bool has_greeted = false;
  };

  void accept_one(int ancestor);
  /// False once it has ended.
  bool read_from(Connection& connection, const std::function<void(const Arrival&)>& on_arrival);

  std::filesystem::path folder_;
  proc::Descriptor listener_;
  std::vector<Connection> connections_;
  std::set<std::string> known_runtimes_;  ///< By the cookie in their greeting.
};

}  // namespace poolwatch::dotnet::check
