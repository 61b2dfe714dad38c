poolwatch_add_tests(server_tests poolwatch::server poolwatch::exporters rapidcheck)
target_include_directories(server_tests PRIVATE ${PROJECT_SOURCE_DIR}/daemon/server/src)
target_compile_definitions(server_tests PRIVATE BOOST_DISABLE_ASSERTS)  # As in the server.

# The end-to-end tests preload this into the program, and look for it beside the program.
add_library(fault_shim MODULE fault_shim/fault_shim.cpp)
set_target_properties(fault_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
