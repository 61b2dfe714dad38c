poolwatch_add_tests(dotnet_memory_tests poolwatch_dotnet_memory)
target_include_directories(dotnet_memory_tests PRIVATE ${PROJECT_SOURCE_DIR}/exporters/dotnet/memory/src)
target_compile_definitions(dotnet_memory_tests PRIVATE SPECIMEN="${CMAKE_CURRENT_SOURCE_DIR}/../assembly/Specimen.dll")

add_executable(read_memory tool/read_memory.cpp)
target_link_libraries(read_memory PRIVATE poolwatch_dotnet_memory)
