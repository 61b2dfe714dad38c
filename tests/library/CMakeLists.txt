find_package(Boost 1.81 REQUIRED CONFIG)
poolwatch_add_tests(library_tests poolwatch::pool Boost::headers)

# refused/NAME.cpp must not compile, and the compiler must give this advice.
function(expect_refusal name advice)
  if(POOLWATCH_SANITIZE)
    return()  # The command would be the same as in the other builds.
  endif()
  add_test(NAME Refused.${name}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/pool/include
            ${CMAKE_CURRENT_SOURCE_DIR}/refused/${name}.cpp)
  set_tests_properties(Refused.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "static assertion failed[^\n]*${advice}" LABELS unit)
endfunction()

expect_refusal(coroutine_in_run_long "co_spawn the coroutine on the pool's executor")
expect_refusal(coroutine_in_loop "Use an ActionBlock")
expect_refusal(coroutine_without_executor "Make the ActionBlock with a poolwatch::Executor")

add_subdirectory(docs)
