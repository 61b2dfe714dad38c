#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.hpp"
#include "input.hpp"

namespace poolwatch::config {

/// When a change to the file takes effect.
enum class Applies { at_start, on_reload };

/// One key of the file, which is also a flag and a variable.
struct Setting {
  std::string_view table;
  std::string_view key;
  std::string_view help;
  Applies applies;

  std::string_view placeholder;
  std::string expected;
  std::function<void(Config&, const Input&)> read;
  std::function<std::string(const Config&)> write;
  std::vector<std::string> choices{};

  std::string name() const;      ///< As "admin.read_timeout".
  std::string flag() const;      ///< As "--admin-read-timeout".
  std::string variable() const;  ///< As "POOLWATCH_ADMIN_READ_TIMEOUT".
  bool is_secret() const;
};

/// Those of one table are adjacent.
const std::vector<Setting>& settings();

inline constexpr std::string_view variable_prefix = "POOLWATCH_";
inline constexpr int most_processors = 65'535;

}  // namespace poolwatch::config
