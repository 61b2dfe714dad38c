foreach(part log http options admin server program)
  add_subdirectory(${part})
endforeach()
