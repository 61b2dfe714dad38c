# The reader has no threads.
if(POOLWATCH_SANITIZE STREQUAL "thread")
  return()
endif()

poolwatch_add_tests(counters_file_tests poolwatch_counters_file poolwatch_diagnosis fmt::fmt)
