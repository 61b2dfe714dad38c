#include <fmt/format.h>

#include <algorithm>

#include "config/config.hpp"
#include "dotnet_environment.hpp"
#include "file.hpp"
#include "options/admin_part.hpp"
#include "poolwatch/detail/watching.hpp"
#include "service_tables.hpp"
#include "settings.hpp"
#include "spelling.hpp"
#include "text/text.hpp"

namespace poolwatch::config {
namespace {

constexpr const char* file_variable = "POOLWATCH_CONFIG";

/// An empty variable counts as unset, which is how compose files and unit files pass on a missing one.
Variables without_empty(Variables variables) {
  std::erase_if(variables, [](const auto& variable) { return text::normalized(variable.second).empty(); });
  return variables;
}

void refuse_unknown_keys(const Table& file) {
  std::map<std::string, std::vector<std::string>> keys_by_table;
  for (const Setting& setting : settings()) {
    keys_by_table[std::string(setting.table)].emplace_back(setting.key);
  }

  std::vector<std::string> tables = service_table_names();
  for (const auto& table : keys_by_table) tables.push_back(table.first);
  file.allow_only(tables);
  for (const auto& [table, keys] : keys_by_table) file.table(table).allow_only(keys);
}

/// Only a warning, since others set such variables too: Kubernetes does for a service named poolwatch.
void warn_of_unknown_variables(const Variables& environment, std::vector<std::string>& warnings) {
  std::vector<std::string> known{file_variable, "POOLWATCH_URL"};  // The second is the terminal's.
  for (const Setting& setting : settings()) known.push_back(setting.variable());
  for (const auto& [name, value] : environment) {
    if (!name.starts_with(variable_prefix) || std::ranges::find(known, name) != known.end()) continue;
    const auto match = closest(name, known);
    warnings.push_back(fmt::format("{} is ignored: there is no such setting{}", text::printable(name),
                                   match ? "; did you mean " + *match + "?" : ""));
  }
}

/// Every value that was given for the setting, the strongest last.
std::vector<Input> inputs_for(const Setting& setting, const Table& file, const Variables& environment,
                              const Variables& flags) {
  std::vector<Input> inputs;
  if (auto input = file.table(setting.table).find(setting.key)) inputs.push_back(*std::move(input));
  if (const auto found = environment.find(setting.variable()); found != environment.end()) {
    inputs.emplace_back(found->first, found->second);
  }
  if (const auto found = flags.find(setting.flag()); found != flags.end()) {
    inputs.emplace_back(found->first, found->second);
  }
  return inputs;
}

void require_with(const std::map<std::string, std::string>& labels, const std::string& name,
                  const std::string& value, std::string_view other_key, const std::string& other_value) {
  if (value.empty() || !other_value.empty()) return;
  const std::string other = fmt::format("{}.{}", name.substr(0, name.find('.')), other_key);
  throw Error(fmt::format("{} needs {} ({}) too", labels.at(name), other,
                          std::ranges::find(settings(), other, &Setting::name)->flag()));
}

/// What no setting can check alone. `labels` says where each setting that was given comes from.
void check_together(const ServerOptions& server, const std::map<std::string, std::string>& labels) {
  const Options& pool = server.pool;
  if (pool.max_threads != 0 && pool.min_threads > pool.max_threads) {
    throw Error(fmt::format("{} is {}, but must be at most the maximum of {} ({})",
                            labels.at("pool.min_threads"), pool.min_threads, pool.max_threads,
                            labels.at("pool.max_threads")));
  }
  require_with(labels, "server.tls_cert", server.tls.cert_file, "tls_key", server.tls.key_file);
  require_with(labels, "server.tls_key", server.tls.key_file, "tls_cert", server.tls.cert_file);
  const TlsOptions& admin = server.admin_tls;
  require_with(labels, "admin.tls_cert", admin.cert_file, "tls_key", admin.key_file);
  require_with(labels, "admin.tls_key", admin.key_file, "tls_cert", admin.cert_file);
  require_with(labels, "admin.tls_client_ca", admin.client_ca_file, "tls_cert", admin.cert_file);
  if (!server.admin_token.empty() && !server.admin_token_file.empty()) {
    throw Error(fmt::format("{} and {} both give the admin token; keep one", labels.at("admin.token"),
                            labels.at("admin.token_file")));
  }
}

void check_ports_differ(const ServerOptions& server, const std::map<std::string, std::string>& labels) {
  if (server.listen == server.admin_listen && !server.listen.ends_with(":0")) {
    const std::string& label = labels.at(labels.contains("admin.listen") ? "admin.listen" : "server.listen");
    throw Error(
        fmt::format("{}: the work port and the admin port are both {}; give each an address of its own",
                    label, server.listen));
  }
}

/// The document that the sources name, or an empty one.
toml::table read_document(const Sources& sources, const Variables& environment) {
  const bool variable_names_file = sources.file.empty() && environment.contains(file_variable);
  const std::string& path = variable_names_file ? environment.at(file_variable) : sources.file;
  toml::table document = path.empty() ? toml::table() : parse_file(path);
  refuse_unknown_keys(Table("", document));
  return document;
}

/// Reads the tables that `is_wanted` accepts. Returns where each setting that was given comes from.
std::map<std::string, std::string> read_settings(const Table& file, const Variables& environment,
                                                 const Variables& flags,
                                                 bool (*is_wanted)(std::string_view table), Config& config) {
  std::map<std::string, std::string> labels;
  for (const Setting& setting : settings()) {
    if (!is_wanted(setting.table)) continue;
    // A value that is overridden is checked all the same: it would be the one in force some other day.
    for (const Input& input : inputs_for(setting, file, environment, flags)) {
      setting.read(config, input);
      labels[setting.name()] = input.label();
    }
  }
  check_together(config.server, labels);
  return labels;
}

}  // namespace

Config load(const Sources& sources) {
  const Variables environment = without_empty(sources.environment);
  const toml::table document = read_document(sources, environment);
  const Table file("", document);

  Config config;
  const auto labels = read_settings(
      file, environment, sources.flags, [](std::string_view) { return true; }, config);
  check_ports_differ(config.server, labels);
  config.service = read_service(file, config.work_routes);
  apply_dotnet_environment(environment, config);
  warn_of_unknown_variables(environment, config.warnings);
  return config;
}

bool is_for_attach(std::string_view table) { return table != "pool" && table != "server"; }

AttachConfig load_attach(const Sources& sources) {
  const Variables environment = without_empty(sources.environment);
  const toml::table document = read_document(sources, environment);
  Config read;
  read_settings(Table("", document), environment, sources.flags, is_for_attach, read);

  AttachConfig config{.admin = serving::admin_options(read.server), .attach = read.attach};
  warn_of_unknown_variables(environment, config.warnings);
  for (const Setting& setting : settings()) {
    if (setting.applies == Applies::at_start) config.fixed[setting.name()] = setting.write(read);
  }
  return config;
}

Options resolved(Options options) { return detail::resolved(std::move(options)); }

}  // namespace poolwatch::config
