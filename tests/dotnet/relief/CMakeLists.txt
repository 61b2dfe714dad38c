# These tests have no threads.
if(POOLWATCH_SANITIZE STREQUAL "thread")
  return()
endif()

poolwatch_add_tests(dotnet_relief_tests poolwatch_dotnet_relief poolwatch_dotnet_analysis poolwatch_diagnosis)
