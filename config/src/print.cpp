#include <fmt/format.h>

#include "config/config.hpp"
#include "http/descriptors.hpp"
#include "server/limits.hpp"
#include "service_tables.hpp"
#include "settings.hpp"

namespace poolwatch::config {

std::string to_toml(const Config& config) {
  Config effective = config;
  ServerOptions& server = effective.server;
  server.pool = resolved(server.pool);
  server.io_threads = serving::effective_io_threads(server.io_threads, server.pool.processor_count);
  server.limits = serving::effective_limits(server.limits, serving::raise_descriptor_limit());

  std::string text;
  std::string_view table;
  for (const Setting& setting : settings()) {
    if (setting.table != table) text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", setting.table);
    table = setting.table;
    const std::string line = setting.is_secret()
                                 ? fmt::format("# {} is never printed", setting.key)
                                 : fmt::format("{} = {}", setting.key, setting.write(effective));
    text += fmt::format("{:<30}  # {}\n", line, setting.help);
  }
  return text + write_service(config.service);
}

}  // namespace poolwatch::config
