#include "workloads/service_model.hpp"

#include <fmt/format.h>

#include <memory>
#include <stop_token>

#include "http/client.hpp"
#include "workloads/burn_cpu.hpp"
#include "workloads/draws.hpp"
#include "workloads/waiter.hpp"

namespace poolwatch::program {
namespace {

namespace asio = boost::asio;
using config::Step;

asio::awaitable<void> hold(Permits& permits, std::chrono::nanoseconds time, const Waiter& waiter) {
  // Waiters give up at their deadline. Otherwise blocked ones could keep every worker, for ever, from an
  // awaiting holder that needs one to let go.
  Signal turn;
  const auto end_wait = [&turn] { turn.set(); };
  const std::stop_token stop = waiter.request().stop_token();
  const std::stop_callback give_up(stop, end_wait);
  const Permits::Claim claim(permits, end_wait);
  co_await waiter.wait_for(turn);
  if (!stop.stop_requested()) co_await waiter.pass(time);
}

/// The call runs on the I/O threads, so its timeout holds however starved the pool is.
class UpstreamCall {
 public:
  static std::shared_ptr<UpstreamCall> start(const config::Upstream& upstream, const Request& request) {
    auto call = std::make_shared<UpstreamCall>();
    start_http_get(
        io_context_of(request),
        {.url = upstream.url,
         .timeout = upstream.timeout,
         .max_body_size = upstream.max_body_bytes,
         .ca_file = upstream.ca_file},
        [call](std::exception_ptr error, const HttpReply& reply) { call->end(std::move(error), reply); });
    return call;
  }

  asio::awaitable<void> finish(const Step& step, const Waiter& waiter) {
    co_await waiter.wait_for(ended_);
    if (waiter.request().stop_token().stop_requested()) co_return;  // The call may still be running.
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

asio::awaitable<void> call(const config::Upstream& upstream, const Resource& resource, const Step& step,
                           const Waiter& waiter) {
  Resource::Ticket ticket = request_for_step(resource);
  ticket.acquired();
  const auto pending = UpstreamCall::start(upstream, waiter.request());
  co_await pending->finish(step, waiter);
}

}  // namespace

ServiceModel::ServiceModel(const config::Service& service, Policy policy)
    : service_(service), policy_(policy) {
  for (const config::RouteModel& route : service.routes) {
    for (const Step& step : route.steps) add_resource_of(step);
  }
}

void ServiceModel::add_resource_of(const Step& step) {
  const std::string& name = step.name;
  if (step.action == Step::Action::lock) {
    locks_.try_emplace(name, ResourceOptions{name, 1, ResourceKind::lock});
  } else if (step.action == Step::Action::permit) {
    permits_.try_emplace(name, ResourceOptions{name, service_.permits.at(name), ResourceKind::permits});
  } else if (step.action == Step::Action::call) {
    upstreams_.try_emplace(name, ResourceOptions{.name = name, .kind = ResourceKind::service});
  }
}

Server::AsyncHandler ServiceModel::handler(const std::vector<Step>& steps) {
  return [this, &steps](const Request& request) { return take_steps(steps, request); };
}

asio::awaitable<Response> ServiceModel::take_steps(const std::vector<Step>& steps, const Request& request) {
  using Action = Step::Action;
  const std::stop_token stop = request.stop_token();
  for (const Step& step : steps) {
    if (!draw_chance(step.chance)) continue;
    const std::chrono::nanoseconds time = draw_time(step.time);
    const Waiter waiter(request, step.wait, policy_);
    switch (step.action) {
      case Action::compute: burn_cpu(time, stop); break;
      case Action::sleep:
      case Action::await: co_await waiter.pass(time); break;
      case Action::lock: co_await hold(locks_.at(step.name), time, waiter); break;
      case Action::permit: co_await hold(permits_.at(step.name), time, waiter); break;
      case Action::call:
        co_await call(service_.upstreams.at(step.name), upstreams_.at(step.name), step, waiter);
        break;
    }
    if (stop.stop_requested()) throw HttpError(504, "the deadline has passed");
  }
  co_return Response{.body = "ok"};
}

}  // namespace poolwatch::program
