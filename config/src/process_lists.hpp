#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input.hpp"

/// The kinds of value, as in kinds.hpp, that choose .NET processes.
namespace poolwatch::config {

struct PidList {
  static constexpr std::string_view placeholder = "PID,...";

  static std::string expected() { return "a list of process ids, such as [412, 977]"; }
  static std::vector<int> read(const Input& input);
  static std::string write(const std::vector<int>& value);
};

struct ProgramList {
  static constexpr std::string_view placeholder = "NAME,...";

  static std::string expected() { return R"(a list of names, such as ["Shop", "Billing"])"; }
  static std::vector<std::string> read(const Input& input);
  static std::string write(const std::vector<std::string>& value);
};

}  // namespace poolwatch::config
