#include "limits_route.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/json/serialize.hpp>
#include <limits>
#include <utility>
#include <vector>

#include "api.hpp"
#include "json_body.hpp"
#include "poolwatch/thread_pool.hpp"
#include "text/text.hpp"

namespace poolwatch::serving {
namespace {

namespace json = boost::json;

std::map<std::string, int> parse_lanes(const json::value& lanes) {
  if (!lanes.is_object()) throw HttpError(400, R"(lanes must be an object, such as {"GET /report": 32})");
  std::map<std::string, int> limits;
  for (const auto& field : lanes.get_object()) {
    const std::string name(field.key());
    limits[name] = whole_number(field.value(), fmt::format("the limit of \"{}\"", name), 0,
                                std::numeric_limits<int>::max());
  }
  return limits;
}

PoolLimits parse_limits(const json::object& body) {
  PoolLimits limits;
  for (const auto& field : body) {
    const std::string_view name = field.key();
    if (name == "min_threads" || name == "max_threads") {
      (name == "min_threads" ? limits.min_threads : limits.max_threads) =
          whole_number(field.value(), name, 1, ThreadPool::thread_ceiling);
    } else if (name == "lanes") {
      limits.lanes = parse_lanes(field.value());
    } else {
      throw HttpError(
          400, fmt::format("unknown field \"{}\"; there are min_threads, max_threads and lanes", name));
    }
  }
  return limits;
}

json::object limits_json(const PoolLimits& limits) {
  json::object object{{"min_threads", nullptr}, {"max_threads", nullptr}};
  if (limits.min_threads) object["min_threads"] = *limits.min_threads;
  if (limits.max_threads) object["max_threads"] = *limits.max_threads;
  json::object& lanes = object["lanes"].emplace_object();
  for (const auto& [name, limit] : limits.lanes) lanes[text::valid_utf8(name)] = limit;
  return object;
}

std::map<std::string, int> by_name(const PoolLimits& limits) {
  std::map<std::string, int> named;
  if (limits.min_threads) named["min_threads"] = *limits.min_threads;
  if (limits.max_threads) named["max_threads"] = *limits.max_threads;
  for (const auto& [lane, limit] : limits.lanes) named[fmt::format("the limit of \"{}\"", lane)] = limit;
  return named;
}

std::string shown_limit(int limit) { return limit == 0 ? "none" : std::to_string(limit); }

}  // namespace

Response LimitsRoute::put(const Message& request) try {
  const auto sampler = chosen_source(request, sources_);
  const json::object body = parse_body(request);
  const PoolLimits asked = parse_limits(body);

  const std::lock_guard lock(mutex_);
  const PoolLimits set = sampler->source().change_limits(asked);
  for (const auto& [name, limit] : by_name(asked)) changes_[sampler->source().info().name][name] = limit;
  log_.write(LogLevel::info, "limits changed through the admin port: " + json::serialize(body),
             {{"client", request.client_address}});
  return json_response(json::serialize(limits_json(set)));
} catch (const std::invalid_argument& refusal) {
  throw HttpError(400, refusal.what());
}

void LimitsRoute::watch_reload(const std::function<void()>& reload) {
  take_outdated_changes();  // The program itself has replaced those.
  reload();
  const std::string undone = take_outdated_changes();
  if (!undone.empty()) log_.write(LogLevel::warn, "the reload undid what PUT /api/limits had set: " + undone);
}

std::string LimitsRoute::take_outdated_changes() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> outdated;
  for (auto& [source, changes] : changes_) {
    const auto sampler = sources_.find(source);
    if (!sampler) continue;
    try {
      NamedLimits now = by_name(sampler->source().change_limits({}));
      std::erase_if(changes, [&](const auto& change) {
        const auto& [name, limit] = change;
        if (now[name] == limit) return false;
        outdated.push_back(
            fmt::format("{} was {} and is now {}", name, shown_limit(limit), shown_limit(now[name])));
        return true;
      });
    } catch (const std::exception&) {
      changes.clear();  // The pool that was changed has ended.
    }
  }
  return fmt::to_string(fmt::join(outdated, "; "));
}

}  // namespace poolwatch::serving
