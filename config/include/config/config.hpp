#pragma once

#include <chrono>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "config/service.hpp"
#include "model/relief.hpp"
#include "poolwatch/admin_options.hpp"
#include "poolwatch/server_options.hpp"

/// A file, the environment and flags in; one checked struct out.
namespace poolwatch::config {

/// With neither pids nor names, `attach` watches every .NET process.
struct AttachSettings {
  std::vector<int> pids{};
  std::vector<std::string> names{};
  std::chrono::milliseconds interval = std::chrono::seconds(1);
  bool meters = false;
  ReliefMode relief = ReliefMode::never;
};

/// Every setting, as `serve`, `plan` and `check-config` read them.
struct Config {
  ServerOptions server{};
  bool work_routes = true;
  Service service{};
  AttachSettings attach{};
  /// One line for each thing that was given and has no effect.
  std::vector<std::string> warnings{};
};

/// The settings of `attach`, which has no pool, work port or routes.
struct AttachConfig {
  AdminOptions admin{};
  AttachSettings attach{};
  std::vector<std::string> warnings{};
  /// By name, the value of each setting that cannot change while the daemon runs.
  std::map<std::string, std::string> fixed{};
};

using Variables = std::map<std::string, std::string>;

/// Each overrides the one before.
struct Sources {
  std::string file{};  ///< Empty: the one that POOLWATCH_CONFIG names, or none.
  Variables environment{};
  Variables flags{};  ///< By Flag::name.
};

/// One line that says where the mistake is and what would be right.
class Error : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Throws Error.
Config load(const Sources& sources);
/// The file and the environment may hold settings of `serve` too, whose values are not read. Throws Error.
AttachConfig load_attach(const Sources& sources);
/// Whether `attach` reads this table of the file.
bool is_for_attach(std::string_view table);

/// A file that loads to the same config, less its secrets.
std::string to_toml(const Config& config);

/// The options with this machine's numbers in place of the automatic limits.
Options resolved(Options options);

/// The names of what differs, and cannot change while the daemon runs.
std::vector<std::string> changes_needing_restart(const Config& running, const Config& next);
std::vector<std::string> changes_needing_restart(const AttachConfig& running, const AttachConfig& next);

/// A setting as the command line shows it.
struct Flag {
  std::string name;  ///< As "--min-threads".
  std::string placeholder;
  std::string table;
  std::string help;
  bool is_list;                      ///< Repeating it adds to its value, after a comma.
  std::vector<std::string> choices;  ///< Empty unless it is one of a few words.
};

std::vector<Flag> flags();

}  // namespace poolwatch::config
