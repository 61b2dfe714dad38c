#include "os/fork_detector.hpp"

#include <pthread.h>

#include <stdexcept>

namespace poolwatch::os {

ForkDetector::ForkDetector() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { forks_.fetch_add(1); });
  newest_generation_.store(generation_);
}

void ForkDetector::throw_error() {
  throw std::logic_error(
      "poolwatch: this pool was made before fork(), and has no threads in the child; make a new one there");
}

}  // namespace poolwatch::os
