# These tests have no threads.
if(POOLWATCH_SANITIZE STREQUAL "thread")
  return()
endif()

poolwatch_add_tests(dotnet_check_tests QUICK poolwatch_dotnet_check)
