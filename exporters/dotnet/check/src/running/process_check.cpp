#include "running/process_check.hpp"

#include <fmt/format.h>

#include <mutex>
#include <optional>
#include <thread>

#include "check/checker.hpp"
#include "live/code_list.hpp"
#include "live/root.hpp"
#include "live/session.hpp"
#include "live/settings.hpp"
#include "memory/code_reader.hpp"
#include "running/delays.hpp"

namespace poolwatch::dotnet::check {
namespace {

using namespace std::chrono_literals;

Checker make_checker(const live::Process& process, const LibraryCode& library_code) {
  const std::filesystem::path deps_file = live::deps_file(process);
  const std::string dependencies = live::Root(process).read(deps_file).value_or("");
  TestCode tests(dependencies);
  // A test host runs with the list of the assembly whose tests it runs, as Shop.Specs.deps.json.
  if (process.name == "testhost") tests.add(deps_file.stem().replace_extension(".dll"));
  return {trace::Symbols(live::module_files(process), trace::Authors(dependencies), library_code),
          std::move(tests)};
}

/// Three threads share the checker: the session's gives it events, one gives it delays, and the owner's gives
/// it names. The last two must not wait for each other, as delays are of use only if they are read often.
class ProcessCheck {
 public:
  ProcessCheck(const live::Process& process, Since since, const LibraryCode& library_code)
      : process_(process),
        since_(since),
        major_version_(live::major_of(live::runtime_version(process))),
        memory_(process.pid, major_version_),
        checker_(make_checker(process, library_code)),
        delay_thread_([this](const std::stop_token& stop) { read_delays(stop); }) {
    session_.emplace(process,
                     since == Since::its_start ? live::Purpose::stacks_and_rundown : live::Purpose::stacks,
                     providers(), [this](trace::Event event) { add(std::move(event)); });
  }

  Outcome run(const std::stop_token& stop) {
    Outcome outcome{.processes = 1};
    try {
      watch(stop);
    } catch (const live::AttachError& error) {
      outcome.gaps.emplace_back(error.what());
    } catch (const trace::FormatError& error) {
      outcome.gaps.push_back(
          fmt::format("{} sent events that cannot be read: {}", process_.title(), error.what()));
    }
    session_.reset();
    delay_thread_ = {};
    checker_.end_stream();
    name_from_memory();
    if (since_ == Since::now) name_from_list();

    const Checker::Result result = checker_.finish();
    for (const Finding& finding : result.findings) outcome.findings.add(finding);
    if (result.has_lost_events)
      outcome.gaps.push_back(process_.title() + " made events faster than they could be read, and lost some");
    if (result.has_dropped_stacks)
      outcome.gaps.push_back(process_.title() +
                             " waited in more places than could be kept until they had names");
    if (result.has_unnamed_code && outcome.gaps.empty()) outcome.gaps.push_back(why_unnamed());
    return outcome;
  }

 private:
  void add(trace::Event event) {
    const std::scoped_lock lock(mutex_);
    checker_.add(std::move(event));
  }

  void watch(const std::stop_token& stop) {
    while (!stop.stop_requested() && !session_->is_over()) {
      std::this_thread::sleep_for(20ms);
      name_from_memory();
    }
    try {
      if (!session_->is_over()) session_->stop();
    } catch (const live::AttachError&) {
      // A process that is ending takes no commands, and ends its stream by itself.
      const trace::Instant deadline = live::now() + 10s;
      while (!session_->is_over() && live::now() < deadline) std::this_thread::sleep_for(10ms);
      if (!session_->is_over()) throw;
    }
    if (session_->is_complete()) return;
    throw live::AttachError(process_.title() +
                            " crashed, was killed or was cut off from us before it had sent its last events. "
                            "Let it end by itself, or leave it running");
  }

  void read_delays(const std::stop_token& stop) {
    DelayReader reader(process_.pid);
    std::map<trace::ThreadId, Duration> last;
    while (!stop.stop_requested()) {
      trace::DelaysRead delays = reader.read();
      // A thread costs about 5 microseconds, so this keeps to a fortieth of a processor.
      const Duration pause = std::max<Duration>(10ms, 200us * delays.total.size());
      // Those of a process that is stopped would pile up, as it sends no events to pass them on with.
      if (std::exchange(last, delays.total) != delays.total)
        add({.time = live::now(), .what = std::move(delays)});
      std::this_thread::sleep_for(pause);
    }
  }

  void name_from_memory() {
    if (!memory_.can_read()) return;
    std::unique_lock lock(mutex_);
    const std::vector<std::uint64_t> addresses = checker_.take_unnamed();
    if (addresses.empty()) return;
    lock.unlock();
    auto [methods, modules] = memory_.read(addresses);
    lock.lock();
    trace::CodeMap& code = checker_.change_code();
    for (trace::Module& module : modules) code.add(std::move(module));
    for (trace::Method& method : methods) {
      // A rundown may have named it meanwhile.
      if (code.method_at(method.start + 1) == nullptr) code.add(std::move(method));
    }
  }

  /// A list stalls a large service, so that one keeps its unnamed code.
  void name_from_list() try {
    if (!checker_.wants_code_list()) return;
    const auto methods = live::count_jitted_methods(process_, major_version_);
    if (methods && *methods <= live::most_methods_to_list(major_version_, memory_.can_read()))
      checker_.change_code() = live::list_code(process_);
  } catch (const std::runtime_error&) {
    return;  // The result tells whether any name is missed.
  }

  std::string why_unnamed() const {
    if (!process_.is_alive()) return process_.title() + " ended before all of its code could be named";
    if (memory_.can_read()) return process_.title() + " ran code whose name cannot be read from its memory";
    return process_.title() +
           " cannot list its methods without stalling, and only root or CAP_SYS_PTRACE may read their names "
           "from its memory";
  }

  const live::Process& process_;
  const Since since_;
  const int major_version_;
  const memory::CodeReader memory_;

  std::mutex mutex_;
  Checker checker_;

  // Last, since their threads use the others.
  std::jthread delay_thread_;
  std::optional<live::Session> session_;
};

}  // namespace

void Outcome::add(const Outcome& other) {
  for (const Finding& finding : other.findings.worst_first()) findings.add(finding);
  processes += other.processes;
  gaps.insert(gaps.end(), other.gaps.begin(), other.gaps.end());
}

Outcome check_process(const live::Process& process, Since since, const LibraryCode& library_code,
                      const std::stop_token& stop, const std::function<void()>& on_watching) {
  std::optional<ProcessCheck> check;
  try {
    check.emplace(process, since, library_code);
    on_watching();
    return check->run(stop);
  } catch (const std::exception& error) {
    if (!check) on_watching();
    return {.gaps = {error.what()}};
  }
}

}  // namespace poolwatch::dotnet::check
