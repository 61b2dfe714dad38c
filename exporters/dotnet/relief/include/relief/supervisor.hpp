#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "model/relief.hpp"
#include "model/snapshot.hpp"

namespace poolwatch::dotnet::relief {

/// The leases of a daemon, one for each process at most. Any thread may use it, and a call may take seconds.
class Supervisor {
 public:
  /// Gets a line for the log, from any thread.
  using Tell = std::function<void(bool is_warning, const std::string& message)>;

  Supervisor(ReliefMode mode, Tell tell);
  ~Supervisor();

  /// Begins relief, or gives new terms to ours. Throws live::AttachError.
  Relief start(const Snapshot& snapshot, const ReliefTerms& terms);
  /// Throws live::AttachError if the minimum is not known to be back.
  void end(const Snapshot& snapshot);
  /// Steers each lease, and in the automatic mode begins and ends them. Call it about twice a second.
  void tend(const std::vector<Snapshot>& snapshots);
  /// Ends every lease, and refuses new ones. Nothing is told after it has returned. False if there was none.
  bool close();

 private:
  class Case;
  struct Entry {
    std::string source{};  ///< The last that showed its process.
    std::shared_ptr<Case> one{};
  };

  /// Null if the source has no process just now.
  std::shared_ptr<Case> case_of(const Snapshot& snapshot);

  const ReliefMode mode_;
  const Tell tell_;
  std::mutex mutex_;
  std::vector<Entry> cases_;  ///< Each stays for as long as its process lives.
  bool is_closed_ = false;
};

}  // namespace poolwatch::dotnet::relief
