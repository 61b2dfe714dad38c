foreach(part trace analysis memory live relief check counters_file files)
  add_subdirectory(${part})
endforeach()
