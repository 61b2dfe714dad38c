/* The threads that use the crew, and what must be true once none of them can move:
 *
 *   - every accepted item has run, once;
 *   - a shutdown has returned, and no worker outlives the pool.
 *
 * A lost wake-up shows as a deadlock. CMakeLists.txt sets these for each scenario:
 */
#ifndef GOAL
#define GOAL 2
#endif
#ifndef POSTS
#define POSTS 1  /* Beside one continuation, which comes from another thread. */
#endif
#ifndef WAIT
#define WAIT none  /* Or undeclared or declared: the first item waits for all the others. */
#endif
#ifndef FAILED_STARTS
#define FAILED_STARTS 0
#endif
#ifndef MONITOR
#define MONITOR 0  /* Its polling hides lost wake-ups, so it is only there where the protocol needs it. */
#endif
#ifndef REVOCATIONS
#define REVOCATIONS 0  /* The monitor may drop any queued item. */
#endif
#ifndef SHUTDOWN
#define SHUTDOWN 0
#endif
#ifndef TIME_OUTS
#define TIME_OUTS 1
#endif
#ifndef FAULT
#define FAULT none
#endif
#define PLACES 2

mtype = { none, undeclared, declared }
mtype = { last_look, pass_on_the_search, wake_a_stand_in, look_before_retiring, ring_in_back_off,
          wake_to_close, wait_for_holds, look_when_closed }

#include "crew.pml"

byte accepted, completed;
byte submitting = 2;
bool one_has_waited, stopping, monitor_ended = !MONITOR;

/* dispatcher.cpp */
inline execute() {
  if
  :: atomic { WAIT != none && !one_has_waited -> one_has_waited = true };
     if :: WAIT == declared -> begin_declared_wait() :: else fi;
     completed == POSTS;
     if :: WAIT == declared -> end_declared_wait() :: else fi
  :: WAIT == none || one_has_waited
  fi;
  completed++
}

#define STAYS (signal[place] == activated && FAULT != look_before_retiring)
#define PICKS atomic { queued > 0 -> queued-- }

/* One thread after another in the same place. A search may give up although an item is queued, as the real
 * one does when that item is still being written. */
proctype worker(byte place) {
  bit is_searching;
end_vacant:
  atomic { starting[place] -> starting[place] = false };
search:
  if
  :: PICKS -> end_search()
  :: is_searching = true; goto rest
  fi;
work:
  execute();
  if
  :: awake > goal -> goto rest
  :: else
  fi;
  if
  :: PICKS -> goto work
  :: queued == 0 -> searching++; goto search
  fi;
rest:
  park(place, is_searching);
end_parked:
  if
  :: signal[place] == activated -> goto search
  :: signal[place] == closing || (signal[place] == parked && TIME_OUTS)
  fi;
  if
  :: !locked && STAYS -> goto search
  :: atomic { !locked && !STAYS -> retire(place) }; ring(); goto end_vacant
  fi
}

/* scheduling.cpp */
inline enqueue() {
  d_step { queued++; accepted++ };
  notify()
}

proctype poster() {
  byte post;
  for (post : 1 .. POSTS) { if :: closed :: else -> enqueue() fi };
  submitting--
}

proctype resumer() {
  enqueue();
  d_step { holds--; submitting-- }
}

/* monitor.cpp. It polls while work runs or waits; the guard leaves out polls that would change nothing. */
proctype monitor() {
  do
  :: doorbell = false;
     if :: stopping -> break :: else fi;
     if :: d_step { REVOCATIONS && queued > 0 -> queued--; accepted-- } :: skip fi;
     notify_if_work();
     if
     :: awake > 0 || queued > 0 ->
        doorbell || (searching == 0 && awake < goal && queued > 0) || (awake == 0 && queued == 0)
     :: else ->
end_listening:
        doorbell
     fi
  od;
  monitor_ended = true
}

proctype back_off_timer() {
end:
  do
  :: d_step { backing_off -> backing_off = false }
  od
}

/* pool.cpp. The destructor may not race with a call on the pool, but shutdown() may. */
inline shut_down_and_destroy() {
  close();
  wait_until_empty();
  assert(completed > 0);  /* At least the continuation, which had a hold. */
  submitting == 0;
  wait_until_empty();
  stopping = true;
  ring();
  monitor_ended;
  assert(threads == 0)
}

init {
  atomic {
    holds = 1;
    for (at : 0 .. PLACES - 1) { run worker(at) };
    run poster();
    run resumer();
    if :: MONITOR -> run monitor() :: else fi;
    if :: FAILED_STARTS > 0 -> run back_off_timer() :: else fi
  };
  if :: SHUTDOWN -> shut_down_and_destroy() :: else fi;
  timeout;
  assert(completed == accepted && awake == 0 && searching == 0)
}
