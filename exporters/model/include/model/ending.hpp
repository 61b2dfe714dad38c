#pragma once

#include <stdexcept>

#include "model/snapshot.hpp"

namespace poolwatch {
inline namespace model {

/// Thrown by a source whose process has ended. Another process may take its place under the same name.
class ProcessEnded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How a watched process or pool ended.
struct Ending {
  Time time{};  ///< When its end was noticed.
  /// Its last answer. The verdict is `unknown` if that answer came long before the end.
  Snapshot last{};
  std::optional<Episode> episode{};  ///< The last that this process had, without its points.
  bool is_replaced = false;          ///< Another process is watched under its name.

  /// Whether work was waiting or stuck, for a known reason, when it last answered.
  bool is_in_trouble() const {
    const Verdict verdict = last.findings.diagnosis.verdict;
    return is_unhealthy(verdict) && verdict != Verdict::unknown;
  }
};

}  // namespace model
}  // namespace poolwatch
