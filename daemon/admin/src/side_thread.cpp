#include "side_thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <utility>

namespace poolwatch::serving {

class SideThread::Queue {
 public:
  /// Returns the job that has to make room, or an empty one.
  Job add(const std::string& name, Job job) {
    const std::lock_guard lock(mutex_);
    auto asker = std::ranges::find(turns_, name, &Asker::name);
    if (asker == turns_.end()) asker = turns_.insert(asker, {name, {}});
    asker->jobs.push_back(std::move(job));
    changed_.notify_all();
    if (++waiting_ <= most_waiting) return {};

    const auto busiest =
        std::ranges::max_element(turns_, {}, [](const Asker& one) { return one.jobs.size(); });
    Job oldest = std::move(busiest->jobs.front());
    busiest->jobs.pop_front();
    if (busiest->jobs.empty()) turns_.erase(busiest);
    --waiting_;
    return oldest;
  }

  void run_until_closed() {
    for (Job job = next(); job.run; job = next()) {
      try {
        job.run();
      } catch (const std::exception&) {
        // Memory has run out. The port answers in the job's stead, at its deadline.
      }
    }
  }

  /// False if a job is still running.
  bool close() {
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
    return changed_.wait_for(lock, time_to_end, [this] { return !is_running_; });
  }

 private:
  struct Asker {
    std::string name;
    std::deque<Job> jobs;  ///< Never empty.
  };

  /// As many as the admin port has connections by default.
  static constexpr int most_waiting = 64;
  static constexpr std::chrono::seconds time_to_end{1};

  Job next() {
    std::unique_lock lock(mutex_);
    is_running_ = false;
    changed_.notify_all();
    changed_.wait(lock, [this] { return is_closed_ || !turns_.empty(); });
    if (is_closed_) return {};

    Job job = std::move(turns_.front().jobs.back());
    turns_.front().jobs.pop_back();
    turns_.front().jobs.empty() ? turns_.pop_front() : turns_.splice(turns_.end(), turns_, turns_.begin());
    --waiting_;
    is_running_ = true;
    return job;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Asker> turns_;
  int waiting_ = 0;
  bool is_running_ = false;
  bool is_closed_ = false;
};

SideThread::SideThread(const char* name) : queue_(std::make_shared<Queue>()) {
  thread_ = std::thread([name, queue = queue_] {
    pthread_setname_np(pthread_self(), name);
    queue->run_until_closed();
  });
}

SideThread::~SideThread() { queue_->close() ? thread_.join() : thread_.detach(); }

void SideThread::post(const std::string& asker, Job job) {
  if (const Job dropped = queue_->add(asker, std::move(job)); dropped.drop) dropped.drop();
}

}  // namespace poolwatch::serving
