# The policies have no threads.
if(POOLWATCH_SANITIZE STREQUAL "thread")
  return()
endif()

poolwatch_add_tests(control_tests poolwatch_simulator)
target_include_directories(control_tests PRIVATE ${PROJECT_SOURCE_DIR}/pool/src)
