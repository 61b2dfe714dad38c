# Long simulations, with no threads and no foreign bytes, in which a sanitizer has little to find.
if(POOLWATCH_SANITIZE)
  return()
endif()

poolwatch_add_tests(admission_tests poolwatch::server poolwatch_simulator)
