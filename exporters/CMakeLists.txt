foreach(part text diagnosis sources recording formats store)
  add_subdirectory(${part})
endforeach()

poolwatch_add_part(exporters INSTALLED exporters
  PUBLIC poolwatch::pool prometheus-cpp::core
  PRIVATE poolwatch_formats poolwatch_recording)
