# The wake protocol, checked exhaustively by spin. Sanitizers would add nothing to it.
if(POOLWATCH_SANITIZE)
  return()
endif()
find_program(SPIN spin REQUIRED)

function(add_model_check name expected_output optimisation)
  # spin writes its verifier into the working directory.
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM ARGN PREPEND -D OUTPUT_VARIABLE settings)
  add_test(NAME WakeProtocol.${name} WORKING_DIRECTORY ${folder}
    COMMAND ${SPIN} ${settings} -run ${optimisation} -w22 ${CMAKE_CURRENT_SOURCE_DIR}/pool.pml)
  set_tests_properties(WakeProtocol.${name} PROPERTIES LABELS model TIMEOUT 300
    PASS_REGULAR_EXPRESSION "${expected_output}" FAIL_REGULAR_EXPRESSION "depth too small|out of memory")
endfunction()

# A scenario must hold with the settings WITH, and must break when any one of the steps NEEDS is left out.
function(add_scenario name)
  cmake_parse_arguments(PARSE_ARGV 1 scenario "" "" "WITH;NEEDS")
  add_model_check(${name} "errors: 0" -O1 ${scenario_WITH})
  foreach(step IN LISTS scenario_NEEDS)
    add_model_check(${name}.breaks_without_${step} "pan:1: (assertion violated|invalid end state)" -O0
      ${scenario_WITH} FAULT=${step})
  endforeach()
endfunction()

add_scenario(park_and_retire WITH POSTS=2 NEEDS last_look look_before_retiring)
add_scenario(hidden_wait WITH POSTS=2 WAIT=undeclared NEEDS pass_on_the_search)
add_scenario(declared_wait WITH POSTS=2 WAIT=declared GOAL=1 NEEDS wake_a_stand_in)
add_scenario(first_start_fails WITH MONITOR=1 FAILED_STARTS=1 REVOCATIONS=1 GOAL=1 NEEDS ring_in_back_off)
add_scenario(stand_in_fails_to_start WITH MONITOR=1 FAILED_STARTS=1 WAIT=undeclared TIME_OUTS=0)
add_scenario(shutdown WITH SHUTDOWN=1 POSTS=2 TIME_OUTS=0 NEEDS wake_to_close wait_for_holds)
add_scenario(destruction WITH SHUTDOWN=1 MONITOR=1 FAILED_STARTS=1 GOAL=1 NEEDS look_when_closed)
