#pragma once

#include <boost/json/object.hpp>
#include <map>
#include <string>
#include <vector>

namespace poolwatch::dotnet::corpus {

/// What is so during one act of a scenario. scenarios.toml explains the keys. Here each mark has become
/// "File.cs:LINE".
struct Truth {
  std::vector<std::string> verdicts{};
  std::vector<std::string> lines{};
  std::vector<std::string> holders{};
  std::vector<std::string> deadlock{};
  std::vector<std::string> callers{};
  std::vector<std::string> library_calls{};
  std::vector<std::string> queues{};
  std::vector<std::string> says{};
  std::vector<std::string> never{};
  std::vector<std::string> known_faults{};
  boost::json::object fields{};  ///< By JSON pointer into the status.

  bool is_incident() const;
};

/// The acts of each scenario, by its name. Throws if the table names a mark that no line has.
std::map<std::string, std::vector<Truth>> read_truths();

}  // namespace poolwatch::dotnet::corpus
