#include "workloads/service_model.hpp"

#include <fmt/core.h>

#include <memory>
#include <optional>
#include <thread>

#include "http/client.hpp"
#include "workloads/burn_cpu.hpp"
#include "workloads/signal.hpp"

namespace poolwatch::program {
namespace {

namespace asio = boost::asio;
using config::Step;
using config::WaitStyle;

asio::awaitable<void> pass_time(std::chrono::nanoseconds time, WaitStyle style, const Request& request) {
  if (style == WaitStyle::await) {
    co_await request.sleep(time);
  } else {
    std::optional<BlockingScope> declaration;
    if (style == WaitStyle::declared) declaration.emplace();
    std::this_thread::sleep_for(time);
  }
}

asio::awaitable<void> hold(Permits& permits, const Step& step, const Request& request) {
  // Waiters give up at their deadline. Otherwise blocked ones could keep every worker, for ever, from an
  // awaiting holder that needs one to let go.
  Signal turn;
  const auto end_wait = [&turn] { turn.set(); };
  const std::stop_token stop = request.stop_token();
  const std::stop_callback give_up(stop, end_wait);
  const Permits::Claim claim(permits, end_wait);
  co_await turn.wait(step.wait);
  if (!stop.stop_requested()) co_await pass_time(step.duration, step.wait, request);
}

/// The call runs on the I/O threads, so its timeout holds however starved the pool is.
class UpstreamCall {
 public:
  static std::shared_ptr<UpstreamCall> start(const config::Upstream& upstream, const Request& request) {
    auto call = std::make_shared<UpstreamCall>();
    auto& io = static_cast<asio::io_context&>(asio::query(request.executor(), asio::execution::context));
    start_http_get(
        io, {.url = upstream.url, .timeout = upstream.timeout, .max_body_size = upstream.max_body_bytes},
        [call](std::exception_ptr error, const HttpReply& reply) { call->end(std::move(error), reply); });
    return call;
  }

  asio::awaitable<void> finish(const Step& step) {
    co_await ended_.wait(step.wait);
    if (status_ != 200) throw HttpError(status_, fmt::format("upstream {}: {}", step.name, cause_));
  }

 private:
  void end(std::exception_ptr error, const HttpReply& reply) {
    try {
      if (error) std::rethrow_exception(std::move(error));
      if (reply.status / 100 != 2) throw HttpCallError(fmt::format("it answered {}", reply.status));
    } catch (const HttpCallError& failure) {
      status_ = dynamic_cast<const HttpCallTimeout*>(&failure) ? 504 : 502;
      cause_ = failure.what();
    }
    ended_.set();
  }

  Signal ended_;
  int status_ = 200;  // Ours, not the upstream's.
  std::string cause_;
};

asio::awaitable<void> call(const config::Upstream& upstream, const Step& step, const Request& request) {
  const auto pending = UpstreamCall::start(upstream, request);
  co_await pending->finish(step);
}

}  // namespace

ServiceModel::ServiceModel(const config::Service& service) : service_(service) {
  for (const auto& [name, count] : service.permits) permits_.try_emplace(name, count);
  for (const config::RouteModel& route : service.routes) {
    for (const Step& step : route.steps) {
      if (step.action == Step::Action::lock) locks_.try_emplace(step.name, 1);
    }
  }
}

Server::AsyncHandler ServiceModel::handler(const std::vector<Step>& steps) {
  return [this, &steps](const Request& request) { return take_steps(steps, request); };
}

asio::awaitable<Response> ServiceModel::take_steps(const std::vector<Step>& steps, const Request& request) {
  using Action = Step::Action;
  const std::stop_token stop = request.stop_token();
  for (const Step& step : steps) {
    switch (step.action) {
      case Action::compute: burn_cpu(step.duration, stop); break;
      case Action::sleep: co_await pass_time(step.duration, WaitStyle::hidden, request); break;
      case Action::await: co_await pass_time(step.duration, WaitStyle::await, request); break;
      case Action::lock: co_await hold(locks_.at(step.name), step, request); break;
      case Action::permit: co_await hold(permits_.at(step.name), step, request); break;
      case Action::call: co_await call(service_.upstreams.at(step.name), step, request); break;
    }
    if (stop.stop_requested()) throw HttpError(504, "the deadline has passed");
  }
  co_return Response{.body = "ok"};
}

}  // namespace poolwatch::program
