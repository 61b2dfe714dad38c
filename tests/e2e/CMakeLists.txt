file(GLOB test_files CONFIGURE_DEPENDS test_*.py)
foreach(test_file IN LISTS test_files)
  # Tests of the page or of the files in deploy/ say so, since a sanitizer has nothing to find there.
  file(STRINGS ${test_file} is_for_release_only REGEX "^# Sanitizers: skip")
  if(POOLWATCH_SANITIZE AND is_for_release_only)
    continue()
  endif()
  cmake_path(GET test_file STEM name)
  string(REGEX REPLACE "^test_" "e2e." name ${name})
  # Debian's interpreter, since the packages that the tests import are installed for it.
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${test_file})
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 600
    ENVIRONMENT "POOLWATCH=$<TARGET_FILE:poolwatch>;SANITIZE=${POOLWATCH_SANITIZE}")
endforeach()
