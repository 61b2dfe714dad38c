#include "relief_route.hpp"

#include <fmt/format.h>

#include <memory>
#include <thread>

#include "api.hpp"
#include "formats/bodies.hpp"
#include "json_body.hpp"

namespace poolwatch::serving {
namespace {

ReliefTerms parse_terms(const Message& request) {
  using std::chrono::milliseconds;
  ReliefTerms terms;
  if (request.body.empty()) return terms;
  for (const auto& field : parse_body(request)) {
    const std::string_view name = field.key();
    if (name == "duration_ms") {
      terms.length =
          milliseconds(whole_number(field.value(), name, 1000, milliseconds(ReliefTerms::longest).count()));
    } else if (name == "max_threads") {
      terms.max_threads = whole_number(field.value(), name, 1, ReliefTerms::most_threads);
    } else {
      throw HttpError(400, fmt::format("unknown field \"{}\"; there are duration_ms and max_threads", name));
    }
  }
  return terms;
}

/// So that /api/status agrees with the answer. It learns of relief from the process, a moment later.
void wait_until_shown(sampling::Sampler& sampler, bool is_relieved) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (std::chrono::steady_clock::now() < deadline) {
    const Snapshot snapshot = sampler.snapshot();
    if (!snapshot.pool || snapshot.pool->relief.has_value() == is_relieved) return;
    std::this_thread::sleep_for(50ms);
  }
}

}  // namespace

void ReliefRoute::start(const Message& request, const SidePort::Reply& reply) {
  require_permission();
  carry_out(request, reply, [start = control_.start, terms = parse_terms(request)](const Snapshot& snapshot) {
    return start(snapshot, terms);
  });
}

void ReliefRoute::end(const Message& request, const SidePort::Reply& reply) {
  require_permission();
  carry_out(request, reply, [end = control_.end](const Snapshot& snapshot) {
    end(snapshot);
    return std::nullopt;
  });
}

void ReliefRoute::require_permission() const {
  if (control_.mode == ReliefMode::never)
    throw HttpError(403, "relief is switched off. `poolwatch attach --relief on-request` allows it");
}

void ReliefRoute::carry_out(const Message& request, const SidePort::Reply& reply, Action action) {
  // Other routes take the first source, but here a wrong guess would load code into the wrong process.
  if (!request.query("source") && sources_.samplers().size() > 1)
    throw HttpError(400, "there are several sources, so name one with ?source=");
  const auto chosen = chosen_source(request, sources_);
  log_.write(LogLevel::info,
             fmt::format("{}: {} /api/relief was asked for", chosen->info().name, request.method()),
             {{"client", request.client_address}});
  auto run = [watched = std::weak_ptr(chosen), reply, action = std::move(action)] {
    const auto sampler = watched.lock();
    if (!sampler) return reply(json_error(404, "the source has ended"));
    try {
      const std::optional<Relief> relief = action(sampler->snapshot());
      wait_until_shown(*sampler, relief.has_value());
      reply(json_response(formats::relief_body(relief)));
    } catch (const std::runtime_error& refusal) {
      reply(json_error(409, refusal.what()));
    }
  };
  if (!thread_) thread_.emplace("pw-relief-api");
  thread_->post(request.client_address, {.run = std::move(run), .drop = [reply] {
                                           reply(json_error(503, "too many requests for relief wait"));
                                         }});
}

}  // namespace poolwatch::serving
