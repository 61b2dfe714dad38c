add_subdirectory(live)
