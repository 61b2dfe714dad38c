#pragma once

#include <functional>
#include <future>
#include <list>
#include <stop_token>

#include "running/process_check.hpp"

namespace poolwatch::dotnet::check {

/// Checks several processes at once, each on a thread of its own. For one thread.
class Watchers {
 public:
  Watchers(Since since, const LibraryCode& library_code) : since_(since), library_code_(library_code) {}
  ~Watchers() { stop_.request_stop(); }

  /// `on_watching` is as for check_process(), and is called on the new thread.
  void start(const live::Process& process, const std::function<void()>& on_watching) {
    collect_ended();
    running_.push_back(std::async(std::launch::async, check_process, process, since_, library_code_,
                                  stop_.get_token(), on_watching));
  }
  void add_gap(std::string gap) { sum_.gaps.push_back(std::move(gap)); }

  bool have_ended() {
    collect_ended();
    return running_.empty();
  }

  /// Stops those that still run.
  Outcome finish() {
    stop_.request_stop();
    for (const std::future<Outcome>& watcher : running_) watcher.wait();
    collect_ended();
    return std::move(sum_);
  }

 private:
  void collect_ended() {
    running_.remove_if([&](std::future<Outcome>& watcher) {
      if (watcher.wait_for(Duration()) != std::future_status::ready) return false;
      sum_.add(watcher.get());
      return true;
    });
  }

  const Since since_;
  const LibraryCode& library_code_;
  std::stop_source stop_;
  std::list<std::future<Outcome>> running_;
  Outcome sum_;
};

}  // namespace poolwatch::dotnet::check
