find_package(GTest REQUIRED)
include(GoogleTest)

set(POOLWATCH_TEST_CACHE "" CACHE PATH "A folder through which builds share the objects of test programs, with ccache")
if(POOLWATCH_TEST_CACHE)
  # Objects are shared only if their flags are the same, however the product is optimised.
  set(CMAKE_CXX_FLAGS_RELEASE -O2)
  set(through_cache env CCACHE_DIR=${POOLWATCH_TEST_CACHE} CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1
    CCACHE_MAXSIZE=500M ccache)
endif()

add_custom_target(quick_tests)

# poolwatch_add_tests(NAME [QUICK] LIBRARY...)
#
# One GoogleTest program from every source file of the calling folder. `tests/run.sh quick` builds and runs those
# that are QUICK. It has five minutes on two cores, so it leaves out long simulations.
function(poolwatch_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests QUICK "" "")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE GTest::gmock_main ${tests_UNPARSED_ARGUMENTS})
  # Optimising the tests themselves would double their build time and check nothing more.
  target_compile_options(${name} PRIVATE -O0)
  # One translation unit parses GoogleTest and Boost once, for the compiler and for clang-tidy.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(through_cache)
    set_target_properties(${name} PROPERTIES CXX_COMPILER_LAUNCHER "${through_cache}")
  endif()
  set(label unit)
  if(tests_QUICK)
    set(label quick-unit)
    add_dependencies(quick_tests ${name})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 180 LABELS ${label})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
