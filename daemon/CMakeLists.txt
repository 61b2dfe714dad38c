foreach(part log http admin server program)
  add_subdirectory(${part})
endforeach()
