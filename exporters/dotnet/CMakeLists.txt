add_subdirectory(trace)
add_subdirectory(live)
