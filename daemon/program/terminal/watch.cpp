#include "terminal/watch.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <stdexcept>

#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

std::chrono::milliseconds checked_interval(double seconds) {
  if (seconds >= 0.1 && seconds <= 86400) {
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  }
  throw std::invalid_argument(
      fmt::format("--refresh-interval: {} is not from 0.1 to 86400 seconds", seconds));
}

int take_over_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

}  // namespace

std::chrono::seconds parse_watch_duration(std::string_view text) {
  using namespace std::chrono_literals;
  // As in dotnet-counters, fields count from the right: "90" is seconds, and "05:30" minutes and seconds.
  std::string whole = text::trimmed(text);
  if (!whole.empty() && whole.find_first_not_of("0123456789:") == std::string::npos) {
    while (std::ranges::count(whole, ':') < 2) whole.insert(0, "0:");
  }
  const auto duration = text::parse_duration(whole);
  if (duration && *duration >= 1s && *duration <= std::chrono::years(10)) {
    return std::chrono::ceil<std::chrono::seconds>(*duration);
  }
  throw std::invalid_argument(fmt::format(
      "--duration: \"{}\" is not like 00:00:05:30 (dd:hh:mm:ss), 05:30 or 90s, from 1 s to 10 years",
      text::printable(text)));
}

std::string timestamp(Time time) {
  const auto unix_ms = std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
  const std::time_t seconds = unix_ms / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", &parts);
  return fmt::format("{}.{:03}Z", text.data(), unix_ms % 1000);
}

Watch::Watch(const WatchOptions& options)
    : interval_(checked_interval(options.refresh_interval)),
      counters_(options.counters, options.names, options.refresh_interval) {
  using namespace std::chrono_literals;
  const auto duration = options.duration.empty() ? 0s : parse_watch_duration(options.duration);
  signals_ = take_over_signals();  // Before there are other threads, which inherit this.
  // A verdict needs a sample at least once a second.
  reporter_ = std::move(open_reporters(options.subject, {std::min(interval_, 1000ms), false}).front());

  const std::vector<std::string> sources = reporter_->sources();
  source_ = sources.front();
  if (sources.size() > 1) {
    fmt::print(stderr, "poolwatch: reading {}, the first of {} sources. --source or -p picks another\n",
               text::printable(source_), sources.size());
  }
  status_ = reporter_->status(source_).value;
  rows_ = counters_.read(status_, std::nullopt);
  reporter_->hurry(2s);  // Until then, the figures of a frozen daemon pass for fresh.

  read_at_ = Clock::now();
  due_ = read_at_ + interval_;
  if (duration > 0s) end_ = read_at_ + duration;
}

Watch::~Watch() { close(signals_); }

Watch::Event Watch::next(int keyboard) {
  const Clock::time_point wake = std::min(due_, end_);
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(wake - Clock::now());
    std::array<pollfd, 2> sources{{{signals_, POLLIN, 0}, {keyboard, POLLIN, 0}}};
    poll(sources.data(), sources.size(), std::max(0, static_cast<int>(left.count())));
    if (sources[0].revents != 0) return Event::end;
    if (sources[1].revents != 0) return Event::key;
  } while (Clock::now() < wake);
  if (due_ > end_) return Event::end;

  const Event event = read();
  // Readings that were missed are skipped, not made up for in a burst.
  due_ += interval_ * ((Clock::now() - due_) / interval_ + 1);
  return event;
}

Watch::Event Watch::read() {
  try {
    Status now = reporter_->status(source_).value;
    rows_ = counters_.read(now, error_.empty() ? std::optional(std::move(status_)) : std::nullopt);
    status_ = std::move(now);
    error_.clear();
    read_at_ = Clock::now();
    return Event::reading;
  } catch (const SubjectEnded& end) {
    report(end);
    return Event::end;
  } catch (const NoStatus& failure) {
    error_ = failure.what();
    return Event::lost;
  }
}

}  // namespace poolwatch::terminal
