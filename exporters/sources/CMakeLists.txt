poolwatch_add_part(sources INSTALLED internal_sources PUBLIC poolwatch_diagnosis poolwatch::pool)
add_subdirectory(dotnet)
