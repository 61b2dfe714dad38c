foreach(part trace analysis memory live counters_file files)
  add_subdirectory(${part})
endforeach()
