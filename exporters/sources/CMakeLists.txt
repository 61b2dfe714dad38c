poolwatch_add_part(sources INSTALLED internal_sources PUBLIC poolwatch_diagnosis poolwatch::pool
  PRIVATE dw elf fmt::fmt)
add_subdirectory(dotnet)
