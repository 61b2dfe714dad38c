foreach(part text model proc diagnosis native dotnet sampling formats recording)
  add_subdirectory(${part})
endforeach()

poolwatch_add_part(exporters INSTALLED exporters
  PUBLIC poolwatch::pool prometheus-cpp::core
  PRIVATE poolwatch_formats poolwatch_native poolwatch_sampling)
