#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <initializer_list>

#include "proc/descriptor.hpp"

namespace poolwatch::dotnet::check {

/// Blocks these signals for good, in this thread and all that it starts, and has them come on a descriptor.
/// Those that we were told to ignore, as by nohup, stay ignored.
class Signals {
 public:
  explicit Signals(std::initializer_list<int> numbers) : file_(take_over(numbers)) {}

  int descriptor() const { return file_.number(); }
  const sigset_t& earlier_mask() const { return earlier_mask_; }

  /// Waits for one.
  signalfd_siginfo take() const {
    signalfd_siginfo signal{};
    return read(file_.number(), &signal, sizeof signal) > 0 ? signal : signalfd_siginfo{};
  }

 private:
  int take_over(std::initializer_list<int> numbers) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : numbers) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);
    }
    pthread_sigmask(SIG_BLOCK, &signals, &earlier_mask_);
    return signalfd(-1, &signals, SFD_CLOEXEC);
  }

  sigset_t earlier_mask_{};
  proc::Descriptor file_;
};

}  // namespace poolwatch::dotnet::check
