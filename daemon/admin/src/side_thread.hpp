#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

namespace poolwatch::serving {

/// A thread for slow work that anybody can ask for, which must neither hold up the admin port nor pile up.
///
/// Askers take turns, so a flood from one does not delay another. Of one asker's jobs the newest runs first:
/// a flood sends its next request when its last is answered, so a newcomer among them is the newest.
class SideThread {
 public:
  struct Job {
    std::function<void()> run;   ///< It must own what it uses, since it may outlive this object.
    std::function<void()> drop;  ///< Instead, if too many wait. Called from a later post().
  };

  explicit SideThread(const char* name);
  SideThread(const SideThread&) = delete;
  SideThread& operator=(const SideThread&) = delete;
  /// Forgets the jobs that wait, and waits only briefly for the one that runs.
  ~SideThread();

  void post(const std::string& asker, Job job);

 private:
  class Queue;
  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

}  // namespace poolwatch::serving
