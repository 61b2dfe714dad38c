#include "readiness.hpp"

#include <utility>

#include "http/response_writer.hpp"

namespace poolwatch::serving {
namespace {

Response ask_check(const std::function<bool()>& is_ready) try {
  return is_ready() ? Response{.body = "ok"} : error_response(503, "not ready");
} catch (...) {
  return error_response(503, "the readiness check failed");  // Anybody may ask, so not why.
}

}  // namespace

Readiness::Readiness(std::function<bool()> is_ready) {
  if (!is_ready) return;
  is_ready_ = std::make_shared<const std::function<bool()>>(std::move(is_ready));
  thread_.emplace("pw-readiness");
}

void Readiness::answer(bool is_draining, const SidePort::Reply& reply) {
  if (is_draining) return reply(error_response(503, "draining"));
  if (!thread_) return reply({.body = "ok"});
  thread_->post("",
                {.run = [is_ready = is_ready_, reply] { reply(ask_check(*is_ready)); },
                 .drop = [reply] { reply(error_response(503, "the readiness check has not returned")); }});
}

}  // namespace poolwatch::serving
