poolwatch_add_tests(server_tests QUICK poolwatch::server poolwatch_formats poolwatch_http_client rapidcheck)

# The end-to-end tests preload this into the program, and look for it beside the program.
add_library(fault_shim MODULE fault_shim/fault_shim.cpp)
set_target_properties(fault_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
