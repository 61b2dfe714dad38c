#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "check/findings.hpp"

namespace poolwatch::dotnet::check {

/// The findings that a team has accepted. A line has a kind and a method, as "task OrdersController.Get",
/// and so outlasts edits that move the call. It accepts one blocking line of code, or as many as it says, as
/// in "task Program.Main.lambda x3". A `#` begins a comment.
class AllowList {
 public:
  /// An entry that accepts more or fewer lines of code than were found.
  struct Mismatch {
    int line = 0;         ///< Of the list.
    std::string entry{};  ///< As "task OrdersController.Get".
    int accepted = 0;
    int found = 0;
  };

  /// Throws std::invalid_argument, whose text begins with the number of the line.
  explicit AllowList(std::string_view text = {});

  /// An entry with too many findings allows none of them, since it cannot tell which are new.
  std::vector<Finding> not_allowed(std::vector<Finding> findings) const;
  std::vector<Mismatch> mismatches(const std::vector<Finding>& findings) const;
  /// The text of a list that allows just these. It keeps the comments, and the order of what stays.
  std::string rewritten_for(const std::vector<Finding>& findings) const;

 private:
  struct Line {
    std::string text{};
    std::string entry{};  ///< Empty if it has none.
    int accepted = 1;
  };

  static Line parse(std::string_view text, std::size_t number);
  /// The most that any line accepts for it, so that a line which a merge has doubled adds nothing.
  int accepted_for(const std::string& entry) const;

  std::vector<Line> lines_;
  std::map<std::string, int> accepted_;  ///< By entry.
};

/// The entry that allows it.
std::string allow_entry(const Finding& finding);

}  // namespace poolwatch::dotnet::check
