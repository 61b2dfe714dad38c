# Long simulations, with no threads and no foreign bytes, in which a sanitizer has little to find.
if(POOLWATCH_SANITIZE)
  return()
endif()

poolwatch_add_tests(control_tests poolwatch_simulator)
target_include_directories(control_tests PRIVATE ${PROJECT_SOURCE_DIR}/pool/src)
