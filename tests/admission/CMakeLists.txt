# These tests have no threads.
if(POOLWATCH_SANITIZE STREQUAL "thread")
  return()
endif()

poolwatch_add_tests(admission_tests poolwatch::server poolwatch_simulator)
