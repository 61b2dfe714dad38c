#include "admin/admin_port.hpp"

#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "dashboard/assets.hpp"
#include "formats/bodies.hpp"
#include "http/connection.hpp"
#include "http/syntax.hpp"

namespace poolwatch::serving {
namespace {

Response json_body(std::string body) { return {.body = std::move(body), .content_type = "application/json"}; }

Response dashboard_file(const Message& request) {
  const auto asset = dashboard::find_asset(decode_path(request.path()));
  if (!asset) return error_response(404, "the dashboard has no such file");
  return {.body = std::string(asset->body), .content_type = std::string(asset->content_type)};
}

Response history_since(const Message& request, const exporters::Recorder& recorder) {
  const std::string since = request.query("since").value_or("0");
  const char* const end = since.data() + since.size();
  std::int64_t since_ms = 0;
  const auto parsed = std::from_chars(since.data(), end, since_ms);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    return error_response(400, "since must be a Unix time in milliseconds");
  }
  return json_body(exporters::history_body(recorder, since_ms));
}

}  // namespace

AdminPort::AdminPort(const Address& address, std::string token, AdminSubject subject, Port& port,
                     DescriptorReserve& reserve, Log& log)
    : subject_(subject),
      log_(log),
      thread_(port, log),
      listener_(address, Listener::Role::admin, {&thread_}, port, reserve, log),
      access_{std::move(token), address.host, listener_.is_loopback()} {
  add_routes();
}

void AdminPort::add_routes() {
  add("GET", "/", dashboard_file);
  add("GET", "/assets/{name}", dashboard_file);
  add("GET", "/healthz", [](const Message&) { return Response{.body = "ok"}; });
  add("GET", "/readyz", [this](const Message&) {
    return subject_.is_stopping ? error_response(503, "draining") : Response{.body = "ok"};
  });
  add("GET", "/metrics", [this](const Message&) {
    return Response{.body = exporters::metrics_body(subject_.recorder, subject_.names, subject_.labels),
                    .content_type = std::string(exporters::metrics_content_type)};
  });
  add("GET", "/api/status", [this](const Message&) {
    return json_body(exporters::status_body(subject_.recorder, access_.needs_token()));
  });
  add("GET", "/api/history",
      [this](const Message& request) { return history_since(request, subject_.recorder); });
  add("GET", "/api/episodes",
      [this](const Message&) { return json_body(exporters::episodes_body(subject_.recorder)); });
  add("PUT", "/api/limits",
      [this](const Message& request) { return put_limits(request, access_, subject_.pool, log_); });
}

void AdminPort::add(std::string_view method, std::string_view pattern, Handler handler) {
  router_.add(method, pattern);
  handlers_.push_back(std::move(handler));
}

void AdminPort::start() {
  listener_.start();
  thread_.start("poolwatch-admin", *this);
}

void AdminPort::serve(Connection& connection, Message message) {
  Response response = answer(message);
  response.headers.emplace_back("Cache-Control", "no-store");
  response.headers.emplace_back("Content-Security-Policy", dashboard::content_security_policy);
  response.headers.emplace_back("X-Content-Type-Options", "nosniff");
  connection.respond(response);
}

Response AdminPort::answer(const Message& message) {
  const auto route = router_.find(message.method(), message.path());
  if (!route) return router_.refusal(message.path());
  try {
    return handlers_[*route](message);
  } catch (const std::exception& error) {
    log_.write(LogLevel::error, fmt::format("the admin route {} failed: {}", message.path(), error.what()));
    return error_response(500, "the handler failed");
  }
}

}  // namespace poolwatch::serving
