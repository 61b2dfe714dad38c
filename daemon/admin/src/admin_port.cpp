#include "admin/admin_port.hpp"

#include <fmt/format.h>

#include <mutex>
#include <utility>
#include <vector>

#include "access_control.hpp"
#include "admin/option_checks.hpp"
#include "admin/reload.hpp"
#include "api.hpp"
#include "dashboard/assets.hpp"
#include "formats/bodies.hpp"
#include "http/address.hpp"
#include "http/response_writer.hpp"
#include "http/router.hpp"
#include "http/side_port.hpp"
#include "http/syntax.hpp"
#include "limits_route.hpp"
#include "metrics_route.hpp"
#include "past_routes.hpp"
#include "profile_route.hpp"
#include "readiness.hpp"
#include "relief_route.hpp"

namespace poolwatch::serving {
namespace {

Response dashboard_file(const Message& request) {
  const auto asset = dashboard::find_asset(decode_path(request.path()));
  if (!asset) return error_response(404, "the dashboard has no such file");
  return {.body = std::string(asset->body), .content_type = std::string(asset->content_type)};
}

Response with_safety_headers(Response response) {
  response.headers.emplace_back("Cache-Control", "no-store");
  response.headers.emplace_back("Content-Security-Policy", dashboard::content_security_policy);
  response.headers.emplace_back("X-Content-Type-Options", "nosniff");
  return response;
}

LogLevel level_of(const diagnosis::Notice& notice) {
  return notice.is_warning ? LogLevel::warn : LogLevel::info;
}

std::unique_ptr<recording::Recorder> open_recorder(const AdminOptions& options, Log& log) {
  check_duration("retention", options.retention, 1000);
  if (options.state_dir.empty()) return nullptr;
  return std::make_unique<recording::Recorder>(recording::RecorderOptions{
      .folder = std::filesystem::absolute(options.state_dir),
      .retention = options.retention,
      .on_notice = [&log](const diagnosis::Notice& notice) { log.write(level_of(notice), notice.message); }});
}

sampling::SamplerOptions sampler_options(const AdminOptions& options, Log& log, recording::Recorder* recorder,
                                         std::shared_ptr<sampling::Endings> endings) {
  check_duration("wait_threshold", options.wait_threshold, 1);
  check_duration("stuck_after", options.stuck_after, 1);
  sampling::SamplerOptions made{
      .thresholds = {.wait = options.wait_threshold, .stuck = options.stuck_after},
      .on_notice = [&log](const SourceInfo& source, const diagnosis::Notice& notice) {
        const std::string whose = source.name == "default" ? "" : source.name + ": ";
        log.write(level_of(notice), whose + notice.message);
      }};
  made.endings = std::move(endings);
  if (recorder != nullptr) recorder->subscribe(made);
  return made;
}

}  // namespace

class AdminPort::Impl {
 public:
  Impl(const AdminOptions& options, Log& log, AdminHost host)
      : recorder(open_recorder(options, log)),
        sources(sampler_options(options, log, recorder.get(), endings)),
        metrics(options, host.exports_own_process, log),
        limits_route(sources, log),
        address_(options.listen),
        tls_files_(options.tls),
        host_(std::move(host)),
        log_(log),
        access_(options),
        readiness_(options.is_ready),
        past_routes_(sources, *endings, recorder.get()),
        profile_route_(sources),
        relief_route_(sources, host_.relief, log),
        tls_(load_server_tls(tls_files_)),
        limits_(effective_admin_limits(options.limits)) {
    add_routes();
  }

  void open() {
    auto opened = std::make_unique<SidePort>(address_.text, reserve, log_);
    access_.guard(*opened);
    const std::lock_guard lock(mutex_);
    opened->set_limits(limits_);
    opened->set_tls(tls_);
    opened->start("poolwatch-admin", [this](Message request, SidePort::Reply reply) {
      const auto reply_safely = [reply = std::move(reply)](Response response) {
        reply(with_safety_headers(std::move(response)));
      };
      access_.admit_reader(std::move(request), reply_safely, std::bind_front(&Impl::serve, this));
    });
    port_ = std::move(opened);
  }

  void close() {
    std::unique_ptr<SidePort>
        closing;  // It ends outside the lock, which a scrape on its thread may wait for.
    const std::lock_guard lock(mutex_);
    closing = std::move(port_);
  }

  void set_limits(const PortLimits& limits) {
    const std::lock_guard lock(mutex_);
    limits_ = effective_admin_limits(limits);
    if (port_) port_->set_limits(limits_);
  }

  void reload_files() {
    reload_each(
        {[this] { reload_tls(); }, [this] { access_.reload_users(); }, [this] { access_.reload_token(); }});
  }

  template <class Result>
  Result ask_port(Result (SidePort::*question)() const) const {
    const std::lock_guard lock(mutex_);
    return port_ ? (*port_.*question)() : Result();
  }

  DescriptorReserve reserve;
  const std::unique_ptr<recording::Recorder> recorder;  ///< Null without a state folder.
  const std::shared_ptr<sampling::Endings> endings = std::make_shared<sampling::Endings>();
  sampling::Watchlist sources;
  MetricsRoute metrics;
  LimitsRoute limits_route;

 private:
  using Handler = std::function<void(const Message&, const SidePort::Reply&)>;

  void reload_tls() {
    const TlsContext loaded = load_server_tls(tls_files_);
    const std::lock_guard lock(mutex_);
    tls_ = loaded;
    if (port_) port_->set_tls(tls_);
  }

  void add_routes() {
    add("GET", "/", dashboard_file);
    add("GET", "/assets/{name}", dashboard_file);
    add("GET", "/healthz", [](const Message&) { return Response{.body = "ok"}; });
    add_slow("GET", "/readyz", [this](const Message&, const SidePort::Reply& reply) {
      readiness_.answer(host_.is_draining(), reply);
    });
    add("GET", "/metrics", [this](const Message&) { return metrics.answer(sources, *endings); });
    add("GET", "/api/sources", [this](const Message&) {
      // The snapshots come first, since taking them may find that a source has ended.
      const std::vector<Snapshot> snapshots = sources.snapshots();
      return json_response(formats::sources_body(snapshots, endings->list()));
    });
    add("GET", "/api/status", [this](const Message& request) {
      formats::PortStatus port{.token_required = access_.needs_token(request),
                               .is_draining = host_.is_draining(),
                               .relief_mode = host_.relief.mode};
      if (recorder) port.recording = {recorder->retention(), recorder->error()};
      return json_response(formats::status_body(chosen_source(request, sources)->snapshot(), port));
    });
    add_slow("GET", "/api/recorded", std::bind_front(&PastRoutes::recorded, &past_routes_));
    add_slow("GET", "/api/history", std::bind_front(&PastRoutes::history, &past_routes_));
    add_slow("GET", "/api/episodes", std::bind_front(&PastRoutes::episodes, &past_routes_));
    add_slow("GET", PastRoutes::episode_pattern, std::bind_front(&PastRoutes::episode, &past_routes_));
    add_slow("GET", "/api/report", std::bind_front(&PastRoutes::report, &past_routes_));
    add_slow("GET", "/api/stacks", [this](const Message& request, const SidePort::Reply& reply) {
      chosen_source(request, sources)->capture_stacks([reply](const auto& stacks, const std::string& reason) {
        reply(stacks ? json_response(formats::stacks_body(*stacks)) : json_error(503, reason));
      });
    });
    add_slow("GET", "/debug/pprof/block", std::bind_front(&ProfileRoute::answer, &profile_route_));
    add("PUT", "/api/limits", [this](const Message& request) {
      access_.require_operator(request);
      return limits_route.put(request);
    });
    add_slow("PUT", "/api/relief", [this](const Message& request, const SidePort::Reply& reply) {
      access_.require_operator(request);
      relief_route_.start(request, reply);
    });
    add_slow("DELETE", "/api/relief", [this](const Message& request, const SidePort::Reply& reply) {
      access_.require_operator(request);
      relief_route_.end(request, reply);
    });
  }

  void add(std::string_view method, std::string_view pattern,
           std::function<Response(const Message&)> answer) {
    add_slow(method, pattern, [answer = std::move(answer)](const Message& request, const auto& reply) {
      reply(answer(request));
    });
  }

  /// For a route that replies later, from another thread.
  void add_slow(std::string_view method, std::string_view pattern, Handler handler) {
    router_.add(method, pattern);
    handlers_.push_back(std::move(handler));
  }

  void serve(const Message& request, const SidePort::Reply& reply) {
    const auto route = router_.find(request.method(), request.path());
    if (!route) return reply(router_.refusal(request.path()));
    try {
      handlers_[*route](request, reply);
    } catch (const HttpError& refusal) {
      reply(json_error(refusal.status(), refusal.what()));
    } catch (const std::exception& error) {
      log_.write(LogLevel::error, fmt::format("the admin route {} failed: {}", request.path(), error.what()));
      reply(error_response(500, "the handler failed"));
    }
  }

  const Address address_;
  const TlsOptions tls_files_;
  const AdminHost host_;
  Log& log_;
  Router router_;
  std::vector<Handler> handlers_;
  AccessControl access_;
  Readiness readiness_;
  PastRoutes past_routes_;
  ProfileRoute profile_route_;
  ReliefRoute relief_route_;

  mutable std::mutex mutex_;
  TlsContext tls_;
  PortLimits limits_;
  std::unique_ptr<SidePort> port_;
};

void check_admin_files(const AdminOptions& options) {
  const AccessControl access(options);
  load_server_tls(options.tls);
}

AdminPort::AdminPort(const AdminOptions& options, Log& log, AdminHost host)
    : impl_(std::make_unique<Impl>(options, log, std::move(host))), library_code_{options.library_code} {}

AdminPort::~AdminPort() {
  impl_->close();
  impl_->sources.clear();  // A server's source asks this port for its counts.
}

void AdminPort::open() { impl_->open(); }
void AdminPort::close() { impl_->close(); }
sampling::Watchlist& AdminPort::sources() { return impl_->sources; }
void AdminPort::add(std::shared_ptr<prometheus::Collectable> metrics) {
  impl_->metrics.add(std::move(metrics));
}
void AdminPort::set_limits(const PortLimits& limits) { impl_->set_limits(limits); }
void AdminPort::reload_files() { impl_->reload_files(); }
void AdminPort::watch_reload(const std::function<void()>& reload) {
  impl_->limits_route.watch_reload(reload);
}
DescriptorReserve& AdminPort::reserve() { return impl_->reserve; }
std::uint16_t AdminPort::port_number() const { return impl_->ask_port(&SidePort::port_number); }
std::string AdminPort::url() const { return impl_->ask_port(&SidePort::url); }
std::uint64_t AdminPort::accept_failures() const { return impl_->ask_port(&SidePort::accept_failures); }

}  // namespace poolwatch::serving
