#include "startup.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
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

/// Each further arena of malloc reserves 64 MiB, which under `ulimit -v` would leave none for threads.
void spare_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
}

}  // namespace

Startup::Startup() {
  mask_hangup(SIG_BLOCK);
  spare_address_space();
}

void Startup::finish() const {
  mask_hangup(SIG_UNBLOCK);
  sd_notify(0, "READY=1");  // Does nothing outside systemd.
}

}  // namespace poolwatch::program
