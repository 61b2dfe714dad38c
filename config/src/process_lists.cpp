#include "process_lists.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "kinds.hpp"

namespace poolwatch::config {

std::vector<int> PidList::read(const Input& input) {
  std::vector<int> pids;
  for (const Input& item : input.items())
    pids.push_back(Number{1, std::numeric_limits<int>::max()}.read(item));
  // An empty list means every process, which nobody means by `-p ,`.
  if (pids.empty() && input.string()) input.refuse(expected());
  return pids;
}

std::string PidList::write(const std::vector<int>& value) {
  return fmt::format("[{}]", fmt::join(value, ", "));
}

std::vector<std::string> ProgramList::read(const Input& input) {
  const auto names = input.list();
  if (!names || (names->empty() && input.string())) input.refuse(expected());
  return *names;
}

std::string ProgramList::write(const std::vector<std::string>& value) { return NameSetList::write(value); }

}  // namespace poolwatch::config
