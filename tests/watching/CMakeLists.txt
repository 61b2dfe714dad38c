find_package(Boost 1.81 REQUIRED CONFIG)
find_package(TBB REQUIRED)

poolwatch_add_tests(watching_tests poolwatch_native poolwatch_diagnosis Boost::headers TBB::tbb)
target_include_directories(watching_tests PRIVATE ${PROJECT_SOURCE_DIR}/exporters/native/src)

# The same waits, as users compile them.
function(add_users_code way)
  add_library(waits_${way} OBJECT users_code/waits.cpp)
  target_compile_definitions(waits_${way} PRIVATE COMPILED_AS=${way})
  target_compile_options(waits_${way} PRIVATE ${ARGN})
  target_link_libraries(watching_tests PRIVATE waits_${way})
endfunction()
add_users_code(optimised -O2 -g)
add_users_code(unoptimised -O0 -g)
add_users_code(with_frame_pointers -O2 -g -fno-omit-frame-pointer)
add_users_code(without_lines -O2 -g0)

add_library(vendored_code OBJECT users_code/vendored.cpp)
target_compile_options(vendored_code PRIVATE -O0 -g)
target_link_libraries(watching_tests PRIVATE vendored_code)
