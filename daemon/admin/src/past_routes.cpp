#include "past_routes.hpp"

#include <tuple>
#include <utility>

#include "admin/report.hpp"
#include "api.hpp"
#include "formats/bodies.hpp"
#include "formats/json_reading.hpp"
#include "http/router.hpp"

namespace poolwatch::serving {
namespace {

recording::Span requested_span(const Message& request) {
  recording::Span span;
  if (const auto from = time_parameter(request, "from")) span.from = formats::time_from_ms(*from);
  if (const auto to = time_parameter(request, "to")) span.to = formats::time_from_ms(*to);
  if (span.from > span.to) throw HttpError(400, "from must not be after to");
  return span;
}

std::uint64_t requested_id(std::string_view text) {
  const std::optional<std::uint64_t> id = parse_episode_id(text);
  if (!id) throw HttpError(400, "an episode's id is a whole number");
  return *id;
}

constexpr const char* unreadable = "the recording cannot be read just now";

/// Whose past a request asks for, as far as that is known without the disk.
struct Subject {
  std::optional<std::string> name{};
  std::optional<std::uint64_t> episode{};
  std::optional<SourceInfo> watched{};
  Timeline memory{};

  recording::SourceHistory past(const recording::Reader* recording) const {
    if (!recording && !watched) throw HttpError(503, unreadable);
    const bool is_anothers = recording && watched && episode && !name &&
                             recording->source_of(*episode).value_or(watched->name) != watched->name;
    if (watched && !is_anothers) return {*watched, memory, recording};
    return recording::SourceHistory::recorded(*recording, name, episode);
  }
};

template <class Answer>
Response or_refusal(const Answer& answer) {
  try {
    return answer();
  } catch (const recording::NotFound& missing) {
    return json_error(404, missing.what());
  } catch (const HttpError& refusal) {
    return json_error(refusal.status(), refusal.what());
  }
}

}  // namespace

PastRoutes::PastRoutes(sampling::Watchlist& sources, sampling::Endings& endings,
                       const recording::Recorder* recorder)
    : sources_(sources), endings_(endings), recorder_(recorder) {
  if (recorder_ != nullptr) reader_.emplace("pw-history");
}

void PastRoutes::recorded(const Message& request, const SidePort::Reply& reply) {
  if (recorder_ == nullptr) return reply(json_response(formats::recorded_body({})));
  consult(request, reply, [reply](const recording::Reader* recording) {
    reply(recording ? json_response(formats::recorded_body(recording::latest_sources(*recording)))
                    : json_error(503, unreadable));
  });
}

void PastRoutes::history(const Message& request, const SidePort::Reply& reply) {
  if (!request.query("from") && !request.query("to")) {
    const std::int64_t since_ms = time_parameter(request, "since").value_or(0);
    return build(request, reply, [timeline = chosen_source(request, sources_)->timeline(), since_ms, reply] {
      reply(json_response(formats::history_body(timeline, since_ms)));
    });
  }
  if (request.query("since")) throw HttpError(400, "since does not go with from or to");
  answer(request, std::nullopt, reply,
         [span = requested_span(request)](const recording::SourceHistory& past) {
           return json_response(formats::stretch_body(past.stretch(span)));
         });
}

void PastRoutes::episodes(const Message& request, const SidePort::Reply& reply) {
  answer(request, std::nullopt, reply, [](const recording::SourceHistory& past) {
    return json_response(formats::episodes_body(past.last_episodes()));
  });
}

void PastRoutes::episode(const Message& request, const SidePort::Reply& reply) {
  const std::uint64_t id = requested_id(Router::parameters(episode_pattern, request.path()).at("id"));
  answer(request, id, reply, [id](const recording::SourceHistory& past) {
    return json_response(formats::episode_body(past.story(id)));
  });
}

void PastRoutes::report(const Message& request, const SidePort::Reply& reply) {
  const auto given = request.query("episode");
  const std::optional<std::uint64_t> id = given ? std::optional(requested_id(*given)) : std::nullopt;
  answer(request, id, reply, [id, span = requested_span(request)](const recording::SourceHistory& past) {
    const std::string name = id ? "poolwatch-episode-" + std::to_string(*id) : "poolwatch-report";
    Response file{.body = report_file(past.report(id, span)), .content_type = "text/html; charset=utf-8"};
    file.headers.emplace_back("Content-Disposition", "attachment; filename=\"" + name + ".html\"");
    return file;
  });
}

void PastRoutes::answer(const Message& request, std::optional<std::uint64_t> episode,
                        const SidePort::Reply& reply, Answer from_past) {
  Subject subject{request.query("source"), episode};
  try {
    const auto sampler = chosen_source(request, sources_);
    subject.watched = sampler->info();
    subject.memory = sampler->timeline();
  } catch (const HttpError&) {
    if (auto ended = subject.name ? endings_.find(*subject.name) : std::nullopt) {
      std::tie(subject.watched, subject.memory) = *std::move(ended);
    } else if (recorder_ == nullptr) {
      throw;  // Else the recording may have it.
    }
  }
  // A recording has the past of the source's predecessors too.
  if (recorder_ == nullptr)
    subject.memory = endings_.extended(subject.watched->name, std::move(subject.memory));
  auto respond = [subject = std::move(subject), from_past = std::move(from_past),
                  reply](const recording::Reader* recording) {
    reply(or_refusal([&] { return from_past(subject.past(recording)); }));
  };
  consult(request, reply, std::move(respond));
}

void PastRoutes::consult(const Message& request, const SidePort::Reply& reply,
                         std::function<void(const recording::Reader*)> respond) {
  if (recorder_ == nullptr || recorder_->is_stalled()) {
    return build(request, reply, [respond = std::move(respond)] { respond(nullptr); });
  }
  reader_->post(
      request.client_address,
      {.run = [consult = recorder_->reader_access(), respond = std::move(respond)] { consult(respond); },
       .drop = [reply] { reply(json_error(503, "too many requests wait for the recording")); }});
}

void PastRoutes::build(const Message& request, const SidePort::Reply& reply, std::function<void()> respond) {
  // Each route takes turns, so that a client's reports do not hold up its own live page.
  builder_.post(request.client_address + std::string(request.path()),
                {.run = std::move(respond),
                 .drop = [reply] { reply(json_error(503, "too many requests wait for the history")); }});
}

}  // namespace poolwatch::serving
