#include "startup.hpp"

#include <pthread.h>
#include <systemd/sd-daemon.h>

#include <csignal>

namespace poolwatch::program {
namespace {

void mask_hangup(int how) {
  sigset_t hangup;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  pthread_sigmask(how, &hangup, nullptr);
}

}  // namespace

Startup::Startup() { mask_hangup(SIG_BLOCK); }

void Startup::finish() const {
  mask_hangup(SIG_UNBLOCK);
  sd_notify(0, "READY=1");  // Does nothing outside systemd.
}

}  // namespace poolwatch::program
