#pragma once

#include <memory>
#include <optional>
#include <string>

#include "live/process.hpp"
#include "model/relief.hpp"
#include "relief/progress.hpp"

/// The only code that changes another process. It loads a small assembly (see assembly/), whose own thread
/// raises and lowers the pool's minimum for as long as we renew a *lease*, up to a *cap* that we give it.
///
/// The loop runs there because from here it would react a tenth of a second late. The lease is a deadline,
/// because a closed connection goes unnoticed while no event is written, and a frozen poolwatch closes none.
namespace poolwatch::dotnet::relief {

/// The right to manage one process's minimum, which a thread of its own renews until the time is up. If that
/// thread stops for any reason, the assembly puts the minimum back within 3 s. For one thread at a time.
class Lease {
 public:
  /// Loads the assembly if need be, and takes the lease. Nothing is raised before the first steer(). Throws
  /// live::AttachError, and the minimum is then as it was.
  Lease(const live::Process& process, const ReliefTerms& terms);
  /// Ends it.
  ~Lease();

  /// Lets the minimum rise or, with an objection, stops that.
  void steer(std::optional<std::string> objection);
  /// The length counts from now.
  void change_terms(const ReliefTerms& terms);
  Progress progress() const;
  /// Puts the minimum back, unless it has ended already. The result has an ending.
  Progress end();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace poolwatch::dotnet::relief
