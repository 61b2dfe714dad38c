#include "relieve.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <future>
#include <thread>

#include "live/roster.hpp"
#include "live/session.hpp"
#include "relief/hook.hpp"
#include "relief/lease.hpp"
#include "relief/narration.hpp"
#include "sampling/sampler.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::program {
namespace {

namespace live = dotnet::live;
namespace relief = dotnet::relief;

constexpr int cannot_relieve_code = 3;

ReliefTerms checked_terms(const RelieveOptions& options) {
  const auto length = text::parse_duration(options.length);
  if (!length || *length < std::chrono::seconds(1) || *length > ReliefTerms::longest) {
    throw std::invalid_argument(fmt::format("--for: \"{}\" is not a time from 1s to 24h, such as 15m",
                                            text::printable(options.length)));
  }
  if (options.max_threads.empty()) return {*length};
  int threads = 0;
  const char* const end = options.max_threads.data() + options.max_threads.size();
  if (std::from_chars(options.max_threads.data(), end, threads).ptr != end || threads < 1 ||
      threads > ReliefTerms::most_threads) {
    throw std::invalid_argument(fmt::format("--max-threads: \"{}\" is not a whole number from 1 to {}",
                                            text::printable(options.max_threads), ReliefTerms::most_threads));
  }
  return {*length, threads};
}

live::Process chosen_process(const RelieveOptions& options) {
  if (!options.pids.empty()) return live::Process::with_pid(options.pids.front());
  const std::string& name = options.names.front();
  std::vector<int> pids;
  for (const live::Process& process : live::list_processes()) {
    if (process.has_name(name)) pids.push_back(process.pid);
  }
  if (pids.empty()) throw live::nothing_named(name);
  if (pids.size() > 1) {
    throw live::AttachError(fmt::format("several processes are named {}: {}. Choose one with -p",
                                        text::printable(name), fmt::join(pids, ", ")));
  }
  return live::Process::with_pid(pids.front());
}

/// The signals that end relief in good order. Make it before any thread, since threads inherit the mask.
class EndSignals {
 public:
  EndSignals() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
      // Under nohup, a closed terminal must not end it.
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&signals_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  bool comes_within(std::chrono::milliseconds under_a_second) const {
    const timespec timeout{0, Duration(under_a_second).count()};
    return sigtimedwait(&signals_, nullptr, &timeout) > 0;
  }

 private:
  sigset_t signals_{};
};

/// It does not throw if the terminal has gone, since the minimum must still be put back.
void say(const std::string& line) {
  std::fputs((line + '\n').c_str(), stdout);
  std::fflush(stdout);
}

void say_with_time(const std::optional<std::string>& line) {
  if (line) say(fmt::format("{:%T}  {}", fmt::localtime(std::time(nullptr)), *line));
}

struct FirstStacks {
  std::shared_ptr<const Stacks> stacks{};
  std::string why_none{};
};

/// A verdict takes several seconds, so the first decision rests on these alone.
FirstStacks first_stacks(sampling::Sampler& sampler) {
  constexpr std::chrono::seconds patience{5};
  const auto promise = std::make_shared<std::promise<FirstStacks>>();
  auto captured = promise->get_future();
  sampler.capture_stacks([promise](const auto& stacks, const std::string& reason) {
    promise->set_value({stacks, reason});
  });
  if (captured.wait_for(patience) == std::future_status::ready) return captured.get();
  return {.why_none = "they take long"};
}

/// The assembly measures the queue's delay from its first report, and tells it in the second.
relief::Progress progress_with_queue_delay(const relief::Lease& lease, Duration leased_at) {
  using namespace std::chrono_literals;
  std::this_thread::sleep_for(leased_at + 150ms - live::now());
  while (!lease.progress().report.queue_delay && live::now() < leased_at + 2s)
    std::this_thread::sleep_for(10ms);
  return lease.progress();
}

int manage_minimum(const live::Process& process, const ReliefTerms& terms, const LibraryCode& library_code) {
  const Duration began = live::now();
  const EndSignals signals;
  live::Roster roster({.pids = {process.pid}}, {.library_code = library_code});
  relief::Lease lease(process, terms);
  const Duration leased_at = live::now();
  sampling::Sampler sampler(roster.scan().sources.at(0));

  const auto [stacks, why_none] = first_stacks(sampler);
  relief::Progress progress = progress_with_queue_delay(lease, leased_at);
  lease.steer(stacks ? relief::find_objection(*stacks) : std::nullopt);
  say(relief::describe_pool(process.title(), progress, stacks.get()));
  if (!stacks) {
    say(
        fmt::format("There are no stacks ({}), so it is unknown whether the workers queue for a lock, where "
                    "threads would not help.",
                    text::printable(why_none)));
  }
  say(fmt::format("Managing its minimum {}. Ctrl-C puts it back.",
                  relief::describe_terms(terms.length, progress)));
  say(fmt::format("{}; --max-threads bounds that.", relief::backlog_warning));

  relief::HindranceNarrator hindrances;
  relief::ProgressNarrator story;
  while (!progress.ending) {
    const Snapshot snapshot = sampler.last_snapshot();
    // Until there has been time for a verdict, the first stacks stand.
    if (snapshot.findings.is_settled && snapshot.pool) lease.steer(relief::find_objection(snapshot));
    say_with_time(hindrances.tell(live::now() - began, progress));
    say_with_time(story.tell(live::now() - began, progress, snapshot.findings.diagnosis));
    progress = signals.comes_within(std::chrono::milliseconds(50)) ? lease.end() : lease.progress();
  }
  if (progress.ending != relief::Ending::released && progress.ending != relief::Ending::yielded)
    throw live::AttachError(relief::describe_ending(progress));
  say(relief::describe_ending(progress));
  return 0;
}

int write_hook(const std::filesystem::path& file) try {
  relief::save_hook(file);
  say(
      fmt::format("Start the service with DOTNET_STARTUP_HOOKS={}\nIt does nothing until poolwatch asks. The "
                  "service does not start if the file is missing.",
                  text::printable(absolute(file).native())));
  return 0;
} catch (const std::system_error& error) {
  throw live::AttachError(
      fmt::format("cannot write {}: {}", text::printable(file.native()), error.code().message()));
}

}  // namespace

int relieve(const RelieveOptions& options) try {
  if (options.pids.size() + options.names.size() + (options.hook_file.empty() ? 0 : 1) != 1)
    throw std::invalid_argument("give one process, with -p PID or -n NAME, or else --save-hook FILE");
  if (!options.hook_file.empty()) return write_hook(options.hook_file);
  const ReliefTerms terms = checked_terms(options);
  return manage_minimum(chosen_process(options), terms, {options.library_code});
} catch (const live::AttachError& error) {
  fmt::print(stderr, "poolwatch: {}\n", error.what());
  return cannot_relieve_code;
}

}  // namespace poolwatch::program
