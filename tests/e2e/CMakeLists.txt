file(GLOB test_files CONFIGURE_DEPENDS test_*.py)
if(POOLWATCH_SANITIZE)
  # These test the page and the files in deploy/, where a sanitizer has nothing to find.
  list(FILTER test_files EXCLUDE REGEX "test_(alerts|dashboard|deployment|grafana|rehearsal)\\.py$")
endif()
foreach(test_file IN LISTS test_files)
  cmake_path(GET test_file STEM name)
  string(REGEX REPLACE "^test_" "e2e." name ${name})
  # Debian's interpreter, since the packages that the tests import are installed for it.
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${test_file})
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 600
    ENVIRONMENT "POOLWATCH=$<TARGET_FILE:poolwatch>;SANITIZE=${POOLWATCH_SANITIZE}")
endforeach()
