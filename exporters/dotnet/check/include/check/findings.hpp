#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/stacks.hpp"

/// Finds each call by which the user's code blocks a pool worker, though no work has to wait for it.
namespace poolwatch::dotnet::check {

/// One line that blocks in one way.
struct Finding {
  Site site{};
  std::string source_path{};  ///< On the machine that built it. Empty without a PDB.
  WaitsFor waits_for{};       ///< It always has a kind.
  std::int64_t count = 0;
  Duration blocked{};
  std::vector<Caller> callers{};  ///< Most first.
  std::vector<Site> frames{};     ///< Of one of the waits, innermost first.

  WaitKind kind() const { return waits_for.kind.value_or(WaitKind::other); }
};

class Findings {
 public:
  /// Adds it to the one of the same line and kind, if there is one.
  void add(const Finding& finding);
  /// By the time that they blocked.
  std::vector<Finding> worst_first() const;

 private:
  std::map<std::tuple<std::string, Site, WaitKind>, Finding> by_line_;
};

}  // namespace poolwatch::dotnet::check
