add_subdirectory(trace)
add_subdirectory(memory)
add_subdirectory(live)
add_subdirectory(counters_file)
