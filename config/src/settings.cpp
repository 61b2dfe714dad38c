#include "settings.hpp"

#include <algorithm>
#include <cctype>
#include <limits>

#include "kinds.hpp"
#include "poolwatch/thread_pool.hpp"
#include "process_lists.hpp"

namespace poolwatch::config {
namespace {

/// Reaches one member of a Config, const or not.
#define FIELD(member) ([](auto& config) -> auto& { return config.member; })

/// Appends the settings of one table.
struct TableOfSettings {
  std::vector<Setting>& all;
  std::string_view name;

  template <class Kind, class Field>
  void add(std::string_view key, const Kind& kind, Field field, Applies applies,
           std::string_view help) const {
    all.push_back({name, key, help, applies, Kind::placeholder, kind.expected(),
                   [=](Config& config, const Input& input) { field(config) = kind.read(input); },
                   [=](const Config& config) { return kind.write(field(config)); }});
    if constexpr (requires { kind.choices; }) {
      for (const auto& choice : kind.choices) all.back().choices.emplace_back(choice.first);
    }
  }
};

using enum Applies;
constexpr int most_threads = ThreadPool::thread_ceiling;
constexpr int most_requests =
    std::numeric_limits<int>::max();  // A container may allow a billion descriptors.

void add_pool(const TableOfSettings& table) {
  Choice<Policy> policies;
  for (const Policy policy : {Policy::adaptive, Policy::dotnet, Policy::dotnet_framework}) {
    policies.choices.emplace_back(to_string(policy), policy);
  }
  table.add("policy", policies, FIELD(server.pool.policy), at_start,
            "How the pool grows: adaptive, dotnet or dotnet-framework");
  table.add("min_threads", NumberOrAuto{most_threads}, FIELD(server.pool.min_threads), on_reload,
            "Workers that start without delay; auto is the processor count");
  table.add("max_threads", NumberOrAuto{most_threads}, FIELD(server.pool.max_threads), on_reload,
            "Most workers; auto is 1024 under adaptive, else 32767");
  table.add("processor_count", NumberOrAuto{most_processors}, FIELD(server.pool.processor_count), at_start,
            "Processors; auto is what affinity and the CPU quota allow");
  table.add("idle_timeout", Timeout(), FIELD(server.pool.idle_timeout), at_start,
            "How long a worker may be idle before it retires");
  table.add("max_dedicated_threads", Number{1, most_threads}, FIELD(server.pool.max_dedicated_threads),
            at_start, "Most threads for long-running work");
  table.add("stack_size", StackSize(), FIELD(server.pool.stack_size), at_start,
            "Each worker's stack; auto is the system's, often 8MiB");
}

void add_port_limits(const TableOfSettings& table, PortLimits ServerLimits::*port,
                     std::string_view connections_help) {
  const auto limit = [port](auto member) {
    return [=](auto& config) -> auto& { return config.server.limits.*port.*member; };
  };
  table.add("max_connections", NumberOrAuto{most_requests}, limit(&PortLimits::max_connections), on_reload,
            connections_help);
  table.add("max_header_bytes", Number{256, 1 << 20}, limit(&PortLimits::max_header_bytes), on_reload,
            "Largest request line with its headers");
  table.add("max_body_bytes", Number{0, 1 << 30}, limit(&PortLimits::max_body_bytes), on_reload,
            "Largest request body");
  table.add("read_timeout", Timeout(), limit(&PortLimits::read_timeout), on_reload,
            "Time from a request's first byte to its last");
  table.add("write_timeout", Timeout(), limit(&PortLimits::write_timeout), on_reload,
            "Time for a client to take a whole response");
  table.add("keep_alive_timeout", Timeout(), limit(&PortLimits::keep_alive_timeout), on_reload,
            "How long a connection may stay open without a request");
}

void add_server(const TableOfSettings& table) {
  table.add("listen", HostAndPort(), FIELD(server.listen), at_start, "Address of the work port");
  table.add("work_routes", Switch(), FIELD(work_routes), at_start, "Serve the built-in /work routes");
  table.add("io_threads", NumberOrAuto{1024}, FIELD(server.io_threads), at_start,
            "Threads for sockets and timers; auto is one for four processors");
  table.add("request_timeout", Timeout(), FIELD(server.limits.request_timeout), on_reload,
            "Deadline from a request's arrival to its answer");
  table.add("max_queued", NumberOrAuto{most_requests}, FIELD(server.limits.max_queued), on_reload,
            "Requests that may wait in each lane; auto is half the connections");
  table.add("shutdown_grace", Timeout(std::chrono::seconds(0)), FIELD(server.limits.shutdown_grace),
            on_reload, "Time for accepted work to finish after SIGTERM");
  table.add("tls_cert", FileName(), FIELD(server.tls.cert_file), at_start,
            "PEM certificate, with which the work port speaks HTTPS");
  table.add("tls_key", FileName(), FIELD(server.tls.key_file), at_start, "Its PEM key");
  table.add("access_log", Switch(), FIELD(server.access_log), at_start, "Log each request of the work port");
  add_port_limits(table, &ServerLimits::work, "Most connections; auto is what the descriptor limit allows");
}

void add_admin(const TableOfSettings& table) {
  table.add("listen", HostAndPort(), FIELD(server.admin_listen), at_start,
            "Address of the metrics, the dashboard and the API");
  table.add("token", Secret(), FIELD(server.admin_token), at_start,
            "Bearer token with which any client may read everything, change limits and start relief");
  table.add("token_file", FileName(), FIELD(server.admin_token_file), at_start,
            "File that holds the token instead");
  table.add("users", FileName(), FIELD(server.admin_users_file), at_start,
            "htpasswd file, with bcrypt, of those who may read");
  table.add("readers", ReaderList(), FIELD(server.admin_readers), at_start,
            "Who may read with no login: local, user:NAME, group:NAME or anyone");
  table.add("hosts", HostList(), FIELD(server.admin_hosts), at_start,
            "Names beside localhost under which they may ask");
  table.add("tls_cert", FileName(), FIELD(server.admin_tls.cert_file), at_start,
            "PEM certificate, with which the admin port speaks HTTPS");
  table.add("tls_key", FileName(), FIELD(server.admin_tls.key_file), at_start, "Its PEM key");
  table.add("tls_client_ca", FileName(), FIELD(server.admin_tls.client_ca_file), at_start,
            "PEM authorities, one of which must have signed each client's certificate");
  add_port_limits(table, &ServerLimits::admin, "Most connections; auto is 64");
}

void add_metrics(const TableOfSettings& table) {
  table.add("names", NameSetList(), FIELD(server.names), at_start,
            ".NET metric names: net9, net9-total, legacy, otel-net8, dotnet-monitor, or none");
  table.add("labels", LabelList(), FIELD(server.labels), at_start, "Labels to put on every series");
}

void add_verdict(const TableOfSettings& table) {
  table.add("wait_threshold", Timeout(), FIELD(server.wait_threshold), at_start,
            "Work waits when the oldest queued item is older than this");
  table.add("stuck_after", Timeout(), FIELD(server.stuck_after), at_start,
            "An item is stuck when it has been blocked in one place for this long");
  table.add("library_code", PatternList(), FIELD(server.library_code), at_start,
            "Paths or function prefixes that are not your own code");
}

void add_recording(const TableOfSettings& table) {
  table.add("state_dir", FolderName(), FIELD(server.state_dir), at_start,
            "Folder in which history and episodes outlive the daemon");
  table.add("retention", Timeout(std::chrono::seconds(1), std::chrono::days(366)), FIELD(server.retention),
            at_start, "How long they are kept there");
}

void add_attach(const TableOfSettings& table) {
  table.add("process_id", PidList(), FIELD(attach.pids), at_start, "Watch these .NET processes");
  table.add("name", ProgramList(), FIELD(attach.names), at_start,
            "Watch the .NET processes of these names, through restarts");
  table.add("interval", Timeout(std::chrono::milliseconds(100)), FIELD(attach.interval), at_start,
            "Time between readings of their counters");
  table.add("meters", Switch(), FIELD(attach.meters), at_start, "Keep the meters of routes and queues on");
  Choice<ReliefMode> modes;
  for (const ReliefMode mode : {ReliefMode::never, ReliefMode::on_request, ReliefMode::automatic})
    modes.choices.emplace_back(to_string(mode), mode);
  table.add("relief", modes, FIELD(attach.relief), at_start,
            "When to raise a starved process's minimum: never, on-request or auto");
}

void add_log(const TableOfSettings& table) {
  using enum LogLevel;
  const Choice<LogLevel> levels{
      {{"debug", debug}, {"info", info}, {"warn", warn}, {"error", error}, {"off", off}}};
  const Choice<LogFormat> formats{{{"text", LogFormat::text}, {"json", LogFormat::json}}};
  table.add("level", levels, FIELD(server.log_level), on_reload,
            "Least level: debug, info, warn, error or off");
  table.add("format", formats, FIELD(server.log_format), at_start,
            "Lines of text or json, on standard error");
}

#undef FIELD

/// The key, after its table's name where it would be ambiguous alone.
std::string long_key(const Setting& setting) {
  const bool needs_table = setting.table == "admin" || setting.table == "log";
  return needs_table ? fmt::format("{}_{}", setting.table, setting.key) : std::string(setting.key);
}

}  // namespace

std::string Setting::name() const { return fmt::format("{}.{}", table, key); }

std::string Setting::flag() const {
  std::string words = long_key(*this);
  std::ranges::replace(words, '_', '-');
  return "--" + words;
}

std::string Setting::variable() const {
  std::string words = long_key(*this);
  std::ranges::transform(words, words.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
  return std::string(variable_prefix) + words;
}

bool Setting::is_secret() const { return placeholder == Secret::placeholder; }

const std::vector<Setting>& settings() {
  static const std::vector<Setting> table = [] {
    std::vector<Setting> all;
    add_pool({all, "pool"});
    add_server({all, "server"});
    add_admin({all, "admin"});
    add_metrics({all, "metrics"});
    add_verdict({all, "verdict"});
    add_recording({all, "recording"});
    add_log({all, "log"});
    add_attach({all, "attach"});
    return all;
  }();
  return table;
}

std::vector<Flag> flags() {
  std::vector<Flag> all;
  for (const Setting& setting : settings()) {
    std::string usual = setting.write(Config());
    std::erase_if(usual,
                  [](char c) { return std::string_view("\"[]{} ").find(c) != std::string_view::npos; });
    all.push_back(
        {.name = setting.flag(),
         .placeholder = std::string(setting.placeholder),
         .table = std::string(setting.table),
         .help = usual.empty() ? std::string(setting.help) : fmt::format("{} [{}]", setting.help, usual),
         .is_list = setting.placeholder.ends_with(",..."),
         .choices = setting.choices});
  }
  return all;
}

}  // namespace poolwatch::config
