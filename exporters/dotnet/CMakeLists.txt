add_subdirectory(trace)
add_subdirectory(live)
add_subdirectory(counters_file)
