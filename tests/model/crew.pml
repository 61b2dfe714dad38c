/* pool/src/scheduler/crew.{hpp,cpp}, function by function.
 *
 * Every atomic in the protocol is seq_cst, so the real code behaves as some interleaving of its accesses, and
 * outside the lock each access is a step of its own here. Under the lock, neighbouring accesses share a step.
 * A futex wait is a guard on the word, and a time-out may fire at any moment.
 *
 * UNLESS(fault, step) marks a step that the protocol cannot do without: FAULT=fault leaves it out.
 */

#define UNLESS(fault, step) if :: FAULT != fault -> step :: else fi

mtype = { parked, activated, closing }

byte queued;  /* Lanes and deques, as has_work() sees them. */
byte holds;

byte awake;  /* Crew::active_, whose name is a keyword here. */
byte searching, threads;
byte goal = GOAL;
bool closed, doorbell;

bool locked;
byte sleepers[PLACES], sleeper_count;
mtype signal[PLACES];
bool occupied[PLACES], starting[PLACES];
bool backing_off;
byte failures_left = FAILED_STARTS;

inline unlock() { locked = false }
#if MONITOR
#define ring() doorbell = true
#else
#define ring() skip
#endif

#define IF_SHORT_HANDED(action) \
  if :: searching == 0 -> if :: awake < goal -> action :: else fi :: else fi

/* Scratch for a single step, and so no part of the state. */
hidden byte at, kept;

inline start_worker() {
  if
  :: d_step {
       for (at : 0 .. PLACES - 1) { if :: !occupied[at] -> break :: else fi }
       occupied[at] = true; starting[at] = true; threads++; unlock()
     }
  :: d_step { failures_left > 0 -> failures_left--; searching-- };
     d_step { awake--; backing_off = true; unlock() }
  fi
}

inline wake_last_sleeper() {
  sleeper_count--; signal[sleepers[sleeper_count]] = activated; sleepers[sleeper_count] = 0; unlock()
}

#define WANTED (!closed || queued > 0 || FAULT == look_when_closed)

inline activate_one() {
  if
  :: d_step { !locked && !(searching == 0 && awake < goal) }
  :: d_step { !locked && searching == 0 && awake < goal -> locked = true };
     if
     :: d_step { !WANTED -> unlock() }
     :: d_step { WANTED && sleeper_count == 0 && backing_off -> unlock() };
        UNLESS(ring_in_back_off, ring())
     :: d_step { WANTED && (sleeper_count > 0 || !backing_off) -> awake++ };
        searching++;
        if
        :: sleeper_count == 0 -> start_worker()
        :: d_step { sleeper_count > 0 -> wake_last_sleeper() }
        fi;
        ring()
     fi
  fi
}

inline notify() { IF_SHORT_HANDED(activate_one()) }

inline notify_if_work() { IF_SHORT_HANDED(if :: queued > 0 -> activate_one() :: else fi) }

inline end_search() {
  if
  :: atomic { searching == 1 -> searching-- }; UNLESS(pass_on_the_search, notify_if_work())
  :: atomic { searching != 1 -> searching-- }
  fi
}

inline begin_declared_wait() {
  goal++;
  UNLESS(wake_a_stand_in, notify_if_work());
  ring()
}

inline end_declared_wait() {
  goal--;
  ring()
}

inline park(place, is_searching) {
  d_step {
    !locked -> locked = true;
    signal[place] = (closed -> closing : parked);
    sleepers[sleeper_count] = place;
    sleeper_count++;
    awake--
  }
  d_step { searching = searching - is_searching; is_searching = false; unlock() }
  UNLESS(last_look, notify_if_work())
}

inline retire(place) {
  d_step {
    kept = 0;
    for (at : 0 .. sleeper_count - 1) {
      if :: sleepers[at] != place -> sleepers[kept] = sleepers[at]; kept++ :: else fi
    }
    sleeper_count = kept; sleepers[kept] = 0; occupied[place] = false; threads--;
    signal[place] = 0
  }
}

inline close() {
  d_step {
    !locked;
    closed = true;
    for (at : 0 .. sleeper_count - 1) { UNLESS(wake_to_close, signal[sleepers[at]] = closing) }
    skip
  }
}

/* The guards leave out the polls that would change nothing, so that a hang shows as a deadlock. */
inline wait_until_empty() {
  do
  :: atomic { !locked && threads == 0 && (holds == 0 || FAULT == wait_for_holds) -> locked = true };
     if
     :: queued == 0 -> unlock(); break
     :: else -> unlock(); queued == 0
     fi
  od
}
