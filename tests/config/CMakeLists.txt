# These tests have no threads.
if(POOLWATCH_SANITIZE STREQUAL "thread")
  return()
endif()

find_package(rapidcheck REQUIRED)

poolwatch_add_tests(config_tests poolwatch_config rapidcheck)
target_compile_definitions(config_tests PRIVATE CONFIG_FOLDER="${PROJECT_SOURCE_DIR}/config")
