# A sanitizer has most to find where threads, sockets and readers of foreign bytes are stressed.
string(JOIN "|" for_sanitizers
  access attach bad_clients explain faults readers recording reload shutdown stuck tls upstreams work_routes)
# `tests/run.sh quick` runs these. They need only its packages, and little time from an unoptimised program.
string(JOIN "|" quick
  attach bad_clients check client_limits command_line config_routes explain library_code output recording
  released_surface relieve reload scripts shutdown startup stuck terminal tls upstreams verdict work_routes)

file(GLOB test_files CONFIGURE_DEPENDS test_*.py)
foreach(test_file IN LISTS test_files)
  cmake_path(GET test_file STEM name)
  if(POOLWATCH_SANITIZE AND NOT name MATCHES "^test_(${for_sanitizers})$")
    continue()
  endif()
  set(labels e2e)
  if(name MATCHES "^test_(${quick})$")
    list(APPEND labels quick)
  endif()
  string(REGEX REPLACE "^test_" "e2e." name ${name})
  # Debian's interpreter, since the packages that the tests import are installed for it.
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${test_file})
  # With a cost they start first, and the short unit tests fill the time until the last has ended.
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 600 COST 30
    ENVIRONMENT "POOLWATCH=$<TARGET_FILE:poolwatch>;SANITIZE=${POOLWATCH_SANITIZE}")
endforeach()
