# It has no threads, and tests/control takes the same code through the other sanitizers in less time.
if(POOLWATCH_SANITIZE)
  return()
endif()

add_executable(sweep main.cpp loads.cpp contest.cpp)
target_link_libraries(sweep PRIVATE poolwatch_simulator fmt::fmt)
set_target_properties(sweep PROPERTIES UNITY_BUILD ON)
add_test(NAME sweep COMMAND sweep 1)
set_tests_properties(sweep PROPERTIES TIMEOUT 300 LABELS unit)
