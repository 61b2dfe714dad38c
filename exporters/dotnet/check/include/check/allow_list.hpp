#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "check/findings.hpp"

namespace poolwatch::dotnet::check {

/// The findings that a team has accepted. A line has a kind and a method, as "task OrdersController.Get",
/// and so outlasts edits that move the call. A `#` begins a comment.
class AllowList {
 public:
  struct Entry {
    int line = 0;
    std::string text{};  ///< As "task OrdersController.Get".
  };

  /// Throws std::invalid_argument, whose text begins with the number of the line.
  explicit AllowList(std::string_view text = {});

  bool allows(const Finding& finding) const;
  /// The entries that allow none of these.
  std::vector<Entry> unused_by(const std::vector<Finding>& findings) const;
  /// The text of a list that allows just these. It keeps the comments, and the order of what stays.
  std::string rewritten_for(const std::vector<Finding>& findings) const;

 private:
  struct Line {
    std::string text{};
    std::string entry{};  ///< Empty if it has none.
  };

  std::vector<Line> lines_;
};

/// The entry that allows it.
std::string allow_entry(const Finding& finding);

}  // namespace poolwatch::dotnet::check
