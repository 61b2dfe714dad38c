#include <fmt/format.h>

#include "config/config.hpp"
#include "service_tables.hpp"
#include "settings.hpp"

namespace poolwatch::config {

std::string to_toml(const Config& config) {
  std::string text;
  std::string_view table;
  for (const Setting& setting : settings()) {
    if (setting.table != table) text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", setting.table);
    table = setting.table;
    const std::string line = setting.is_secret() ? fmt::format("# {} is never printed", setting.key)
                                                 : fmt::format("{} = {}", setting.key, setting.write(config));
    text += fmt::format("{:<30}  # {}\n", line, setting.help);
  }
  return text + write_service(config.service);
}

}  // namespace poolwatch::config
