find_package(GTest REQUIRED)
include(GoogleTest)

# One GoogleTest program from every source file of the calling folder.
function(poolwatch_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE GTest::gmock_main ${ARGN})
  # Optimising the tests themselves would double their build time and check nothing more.
  target_compile_options(${name} PRIVATE -O0)
  # One translation unit parses GoogleTest and Boost once, for the compiler and for clang-tidy.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 180 LABELS unit)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
