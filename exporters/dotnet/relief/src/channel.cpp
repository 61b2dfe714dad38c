#include "channel.hpp"

#include <fmt/format.h>

#include <random>
#include <utility>

namespace poolwatch::dotnet::relief {
namespace {

std::uint64_t random_owner() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>(1, INT64_MAX)(random);
}

std::int64_t unix_ms(Time time) {
  return std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
}

}  // namespace

Channel::Channel(live::Process process) : process_(std::move(process)), owner_(random_owner()) {}

bool Channel::probe() {
  send("");
  close();
  return last_heard().has_value();
}

void Channel::renew(Time until, int cap) {
  // The wall clock is the only one that every namespace shares.
  const Time expires = std::chrono::system_clock::now() + lease_length;
  send(fmt::format("Do=renew;Owner={};Expires={};Until={};Cap={}", owner_, unix_ms(expires), unix_ms(until),
                   cap));
}

void Channel::end() {
  send(fmt::format("Do=end;Owner={}", owner_));
  close();
}

void Channel::send(std::string arguments) {
  const auto hear = [this](const trace::Event& event) {
    const auto* report = event.as<trace::ReliefReported>();
    const std::scoped_lock lock(mutex_);
    if (report == nullptr || (last_ && event.time < last_->time)) return;
    last_ = {*report, event.time};
    heard_.notify_all();
  };
  session_ = std::make_unique<live::Session>(process_, live::Purpose::events,
                                             std::vector{trace::relief_reports(std::move(arguments))}, hear);
}

// A session that is only dropped stays open in the runtime until there is another event to write.
void Channel::close() { std::exchange(session_, nullptr)->stop(); }

std::optional<Channel::Heard> Channel::last_heard() const {
  const std::scoped_lock lock(mutex_);
  return last_;
}

bool Channel::wait_for(Duration time, const std::function<bool(const trace::ReliefReported&)>& accepts) {
  std::unique_lock lock(mutex_);
  return heard_.wait_for(lock, time, [&] { return last_ && accepts(last_->report); });
}

}  // namespace poolwatch::dotnet::relief
