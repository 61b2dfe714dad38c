#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "diagnosis/tracker.hpp"

namespace poolwatch::dotnet {

using namespace std::chrono_literals;

/// A .NET service on two processors, as the events that it would send. A test sets its figures and its
/// threads; stacks are taken when the analysis wishes for them.
class ImaginedService {
 public:
  static trace::Frame runtime(const std::string& function) { return {.site = {function}}; }
  static trace::Frame user(const std::string& function, int line) {
    return {.site = {function, "Shop.cs", line},
            .author = trace::Author::user,
            .has_source = true,
            .is_in_endless_loop = false};
  }
  static trace::Frames in_item(trace::Frames frames) {
    frames.push_back(runtime("ThreadPoolWorkQueue.Dispatch"));
    return frames;
  }
  static trace::Frames in_request(trace::Frames frames) {
    frames.push_back({.site = {"HttpProtocol.ProcessRequests"}, .author = trace::Author::web_framework});
    return in_item(std::move(frames));
  }
  static trace::Frames idle() { return {runtime("PortableThreadPool.WorkerThread.WorkerThreadStart")}; }

  ImaginedService() { send(trace::SettingsRead{.processors = 2}); }

  /// Returns the last of them.
  trace::CapturedThread& add_threads(int count, const trace::Frames& frames, Duration unmoved_for = {}) {
    for (int i = 0; i < count; ++i) {
      threads.push_back({.id = ++last_id_,
                         .frames = std::make_shared<const trace::Frames>(frames),
                         .motion = trace::Motion::asleep,
                         .unmoved_for = unmoved_for});
    }
    return threads.back();
  }

  void send(trace::Happening what, trace::ThreadId thread = 0) {
    analysis.add({now, thread, std::move(what)});
  }

  void run(std::chrono::seconds time) {
    for (; time > 0s; --time) {
      now += 1s;
      if (sends_counters) tick();
      tracker_.add({.time = Time(now), .pool = observe()});
      if (can_be_sampled && analysis.wishes(now).stacks) capture();
    }
  }

  void starve(std::chrono::seconds time) {
    queued = 80;
    completed_per_second = 20;
    run(time);
  }

  void capture() {
    ++captures;
    send(trace::Captured{Time(now), threads});
  }
  Observation observe() const { return analysis.observe(now); }
  Diagnosis diagnosis() const { return tracker_.findings().diagnosis; }
  std::vector<BlockedAtSite> blocked_time() const { return tracker_.findings().blocked_time; }
  std::vector<BlockedInStack> blocked_stacks() const { return tracker_.blocked_stacks(); }
  std::deque<Episode> episodes() const { return tracker_.timeline().episodes; }

  trace::Instant now = 1000s;
  analysis::Analysis analysis{1s};
  std::vector<trace::CapturedThread> threads;
  int workers = 3;
  int queued = 0;
  int completed_per_second = 100;
  double busy_processors = 0.02;
  bool sends_counters = true;
  bool can_be_sampled = true;
  int captures = 0;

 private:
  void tick() {
    using trace::Counter;
    send(trace::CounterRead{Counter::threads, static_cast<double>(workers)});
    send(trace::CounterRead{Counter::queued, static_cast<double>(queued)});
    send(trace::CounterRead{Counter::completed, static_cast<double>(completed_per_second), true});
    cpu_time_ += std::chrono::duration_cast<Duration>(1s * busy_processors);
    send(trace::ProcessRead{{.cpu = {cpu_time_}}});
  }

  trace::ThreadId last_id_ = 100;
  Duration cpu_time_{};
  diagnosis::Tracker tracker_{{{.kind = SourceKind::dotnet, .period = 1s}}, Time(now)};
};

}  // namespace poolwatch::dotnet
