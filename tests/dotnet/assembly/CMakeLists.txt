# These tests have no threads.
if(POOLWATCH_SANITIZE STREQUAL "thread")
  return()
endif()

poolwatch_add_tests(dotnet_assembly_tests poolwatch_dotnet_trace)
target_compile_definitions(dotnet_assembly_tests PRIVATE ASSEMBLY_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
