foreach(part trace analysis memory live relief counters_file files)
  add_subdirectory(${part})
endforeach()
