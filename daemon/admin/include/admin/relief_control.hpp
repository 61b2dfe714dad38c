#pragma once

#include <functional>

#include "model/relief.hpp"
#include "model/snapshot.hpp"

namespace poolwatch::serving {

/// What PUT and DELETE /api/relief call, unless the mode is `never`. They are called on a thread of their
/// own, and may take seconds. The text of a std::runtime_error tells the operator why it cannot be done.
struct ReliefControl {
  ReliefMode mode = ReliefMode::never;
  std::function<Relief(const Snapshot&, const ReliefTerms&)> start{};
  std::function<void(const Snapshot&)> end{};
};

}  // namespace poolwatch::serving
