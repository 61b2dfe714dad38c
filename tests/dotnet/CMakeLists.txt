find_package(ZLIB REQUIRED)

poolwatch_add_tests(dotnet_tests QUICK poolwatch_dotnet_analysis poolwatch_dotnet_files poolwatch_dotnet_live ZLIB::ZLIB)
target_include_directories(dotnet_tests PRIVATE
  ${PROJECT_SOURCE_DIR}/exporters/dotnet/live/src ${PROJECT_SOURCE_DIR}/exporters/dotnet/trace/src)
target_compile_definitions(dotnet_tests PRIVATE DOTNET_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
add_subdirectory(assembly)
add_subdirectory(memory)
add_subdirectory(relief)
add_subdirectory(corpus)
add_subdirectory(check)
